package skillfit.tigris;

/** The AFM component. It declares the columns that depend on the input and the options. */
public final class AfmMain extends SkillfitComponent {
    private static final int STEPS = 0;

    public static void main(String[] args) {
        new AfmMain().startComponent(args);
    }

    @Override
    void declareVaryingColumns() {
        StepColumns steps = stepColumns();
        steps.add("Anon Student Id", "First Attempt");
        String kcModel = firstGiven("kc_model_name", "kc_column", "kc_model");
        declareSteps(STEPS, steps, kcModel.isEmpty() ? null : "Predicted Error Rate" + steps.addKcModel(kcModel));
    }
}

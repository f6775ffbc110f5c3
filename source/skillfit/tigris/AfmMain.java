package skillfit.tigris;

/** The AFM component. It declares the columns that depend on the input and the options. */
public final class AfmMain extends SkillfitComponent {
    private static final int STEPS = 0;
    private static final int PREDICTIONS = 4;

    public static void main(String[] args) {
        new AfmMain().startComponent(args);
    }

    @Override
    void declareVaryingColumns() {
        int index = fixedColumns(PREDICTIONS).length;
        if (!option("model").equals("AFM+S")) {
            declare(PREDICTIONS, META_DATA_HEADER, index++, "afm_error_rate");
        }
        if (!option("model").equals("AFM")) {
            declare(PREDICTIONS, META_DATA_HEADER, index, "afm_s_error_rate");
        }
        StepColumns steps = stepColumns();
        steps.add("Anon Student Id", "First Attempt");
        String kcModel = firstGiven("kc_model_name", "kc_column", "kc_model");
        declareSteps(STEPS, steps, kcModel.isEmpty() ? null : "Predicted Error Rate" + steps.addKcModel(kcModel));
    }
}

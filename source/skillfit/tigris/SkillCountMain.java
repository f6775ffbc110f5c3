package skillfit.tigris;

/** The skill-count component. For a DataShop export, it declares the KC model that it will add. */
public final class SkillCountMain extends SkillfitComponent {
    private static final int STEPS = 3;

    public static void main(String[] args) {
        new SkillCountMain().startComponent(args);
    }

    @Override
    void declareVaryingColumns() {
        StepColumns steps = stepColumns();
        if (steps.has("First Attempt") || steps.has("Correct First Attempt")) {
            declareSteps(STEPS, steps, "KC" + steps.addKcModel("Skillfit"));
        }
    }
}

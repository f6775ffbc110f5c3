package skillfit.tigris;

/** The KC-search component. It declares the KC model that it will add. */
public final class KcSearchMain extends SkillfitComponent {
    private static final int STEPS = 0;
    private static final int KC_TABLE = 4;
    private static final String[] ITEM_COLUMNS = {"Problem Hierarchy", "Problem Name", "Step Name"};

    public static void main(String[] args) {
        new KcSearchMain().startComponent(args);
    }

    @Override
    void declareVaryingColumns() {
        StepColumns steps = stepColumns();
        int index = 0;
        for (String name : ITEM_COLUMNS) {
            if (steps.has(name)) {
                declare(KC_TABLE, META_DATA_HEADER, index++, name);
            }
        }
        declare(KC_TABLE, META_DATA_HEADER, index++, "KC (Search)");
        declare(KC_TABLE, META_DATA_HEADER, index, "KC (Search transfer)");
        steps.add("Anon Student Id", "First Attempt");
        declareSteps(STEPS, steps, "KC" + steps.addKcModel("Search"));
    }
}

package skillfit.tigris;

import java.util.Map;
import java.util.TreeMap;

/** The columns that a student-step output will have, as far as the input's header tells. */
final class StepColumns {
    private static final String KC_COLUMN = "(?is)^KC\\s*\\((.*)\\)$";
    private static final String[] ROLLUP = {
        "Row", "Sample", "Anon Student Id", "Problem Hierarchy", "Problem Name", "Problem View", "Step Name",
        "Step Start Time", "First Transaction Time", "Correct Transaction Time", "Step End Time",
        "Step Duration (sec)", "Correct Step Duration (sec)", "Error Step Duration (sec)", "First Attempt",
        "Incorrects", "Hints", "Corrects", "Condition",
    };

    final TreeMap<Integer, String> byPosition = new TreeMap<>();

    /** Transactions are rolled up, unless the user has named the columns of a plain log. */
    StepColumns(Map<Integer, String> input, boolean plainLog) {
        if (plainLog || !input.containsValue("Outcome") || input.containsValue("First Attempt")) {
            byPosition.putAll(input);
            return;
        }
        add(ROLLUP);
        for (String name : input.values()) {
            if (name.matches(KC_COLUMN)) {
                addKcModel(name);
            }
        }
    }

    /** Adds the three columns of "M" or "KC (M)", and returns the end of their names: " (M)". */
    String addKcModel(String name) {
        String model = " (" + name.replaceAll(KC_COLUMN, "$1").trim() + ")";
        if (!has(name) || !name.matches(KC_COLUMN)) {
            add("KC" + model);
        }
        add("Opportunity" + model, "Predicted Error Rate" + model);
        return model;
    }

    void add(String... names) {
        for (String name : names) {
            if (!has(name)) {
                byPosition.put(byPosition.isEmpty() ? 0 : byPosition.lastKey() + 1, name);
            }
        }
    }

    boolean has(String name) {
        return byPosition.containsValue(name);
    }
}

package skillfit.tigris;

import java.util.Map;
import java.util.TreeMap;

import org.jdom.Element;

import edu.cmu.pslc.datashop.servlet.workflows.WorkflowFileUtils;

/** The AFM component. It declares the columns that depend on the input and the options. */
public final class AfmMain extends SkillfitComponent {
    private static final int STEPS = 0;
    private static final int PREDICTIONS = 4;
    private static final String KC_COLUMN = "(?is)KC\\s*\\((.*)\\)";

    private final TreeMap<Integer, String> stepColumns = new TreeMap<>();
    private String predicted = "";

    public static void main(String[] args) {
        new AfmMain().startComponent(args);
    }

    @Override
    protected void processOptions() {
        super.processOptions();
        int index = outputs().get(PREDICTIONS).getAttributeValue("columns", SKILLFIT).split(",").length;
        if (!option("model").equals("AFM+S")) {
            declare(PREDICTIONS, META_DATA_HEADER, index++, "afm_error_rate");
        }
        if (!option("model").equals("AFM")) {
            declare(PREDICTIONS, META_DATA_HEADER, index, "afm_s_error_rate");
        }
        listStepColumns();
        for (Map.Entry<Integer, String> column : stepColumns.entrySet()) {
            String role = column.getValue().equals(predicted) ? META_DATA_LABEL : META_DATA_HEADER;
            declare(STEPS, role, column.getKey(), column.getValue());
        }
    }

    /** The platform keeps a label only if it equals the column's name with XML entities. */
    @Override
    protected void attachOutputs() {
        if (!predicted.isEmpty()) {
            declare(STEPS, META_DATA_LABEL, 0, WorkflowFileUtils.htmlEncode(predicted));
        }
        super.attachOutputs();
    }

    private void listStepColumns() {
        Map<Integer, String> input = inputColumns();
        boolean plainLog = !(option("kc_column") + option("outcome_column")).isEmpty();
        if (!plainLog && input.containsValue("Outcome") && !input.containsValue("First Attempt")) {
            add(outputs().get(STEPS).getAttributeValue("rollupColumns", SKILLFIT).split(","));
            for (String name : input.values()) {
                if (name.matches(KC_COLUMN)) {
                    addKcModel(name);
                }
            }
        } else {
            stepColumns.putAll(input);
            add("Anon Student Id", "First Attempt");
        }
        for (String name : new String[] {"kc_model_name", "kc_column", "kc_model"}) {
            if (!option(name).isEmpty()) {
                predicted = addKcModel(option(name));
                break;
            }
        }
    }

    /** Adds the three columns of "M" or "KC (M)", and returns the name of its predictions. */
    private String addKcModel(String name) {
        String model = " (" + name.replaceAll("^" + KC_COLUMN + "$", "$1").trim() + ")";
        if (!stepColumns.containsValue(name) || !name.matches(KC_COLUMN)) {
            add("KC" + model);
        }
        add("Opportunity" + model, "Predicted Error Rate" + model);
        return "Predicted Error Rate" + model;
    }

    private void add(String... names) {
        for (String name : names) {
            if (!stepColumns.containsValue(name)) {
                stepColumns.put(stepColumns.isEmpty() ? 0 : stepColumns.lastKey() + 1, name);
            }
        }
    }

    /** By position. They come from the metadata, since the file may not exist yet. */
    private Map<Integer, String> inputColumns() {
        Map<Integer, String> columns = new TreeMap<>();
        if (inputXml.containsKey(0)) {
            for (Element file : children(inputXml.get(0).get(0).getChild("files"))) {
                for (Element column : children(file.getChild(META_DATA))) {
                    if (column.getChild("index") != null && column.getChild("name") != null) {
                        columns.put(Integer.valueOf(column.getChildTextTrim("index")), column.getChildTextTrim("name"));
                    }
                }
            }
        }
        return columns;
    }
}

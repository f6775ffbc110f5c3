package skillfit.tigris;

import java.io.File;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import org.jdom.Element;
import org.jdom.JDOMException;
import org.jdom.Namespace;
import org.jdom.input.SAXBuilder;

import edu.cmu.pslc.datashop.workflows.AbstractComponent;
import edu.cmu.pslc.datashop.servlet.workflows.WorkflowFileUtils;

/** Passes the options on, runs Python, and attaches the outputs that the schema lists. */
abstract class SkillfitComponent extends AbstractComponent {
    private static final Namespace SKILLFIT = Namespace.getNamespace("urn:skillfit");
    /** Tigris ignores the exit code, so the launcher writes this file last. */
    private static final String FINISHED = "skillfit.finished";
    private static final String ARGUMENTS = "skillfit.arguments";
    private static final String PARSER_CODES = "^org.xml.sax.SAXParseException.*? cvc-[^:]*: ";

    static {
        // Where nothing has set it up, Log4j 2 prints errors into the XML that the server reads.
        setUnlessGiven("log4j2.level", "OFF");
    }

    private Element schema;
    private final Map<Integer, String> preselected = new TreeMap<>();

    @Override
    protected void parseOptions() {
        if (componentOptions == null) {
            componentOptions = new Element("options");
            component.addContent(componentOptions);
        }
        try {
            SAXBuilder parser = new SAXBuilder();
            parser.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
            parser.setExpandEntities(false);
            schema = parser.build(new File(getSchemaPath())).getRootElement();
        } catch (IOException | JDOMException error) {
            throw new IllegalStateException("Cannot read the schema " + getSchemaPath(), error);
        }
    }

    /** Declares columns, so that downstream drop-downs fill before the first run. */
    @Override
    protected void processOptions() {
        for (int node = 0; node < outputs().size(); node++) {
            int index = 0;
            for (String name : fixedColumns(node)) {
                declare(node, META_DATA_HEADER, index++, name);
            }
        }
        declareVaryingColumns();
    }

    abstract void declareVaryingColumns();

    /** The platform would print nothing at all. */
    @Override
    public Boolean validate() {
        boolean valid = super.validate();
        if (!valid) {
            for (int at = 0; at < errorMessages.size(); at++) {
                errorMessages.set(at, errorMessages.get(at).replaceFirst(PARSER_CODES, "A setting is not valid: "));
            }
            printOutput();
        }
        return valid;
    }

    @Override
    protected void runComponent() {
        try {
            if (errorMessages.isEmpty()) {
                runPython();
            }
            if (errorMessages.isEmpty()) {
                attachOutputs();
            }
        } catch (IOException | RuntimeException error) {
            addErrorMessage("The component could not run: " + error + ".");
        }
        printOutput();
    }

    private void runPython() throws IOException {
        // Python starts in the output folder, where relative paths would lead astray.
        componentOutputDir = new File(componentOutputDir).getAbsolutePath() + "/";
        setToolDir(new File(getToolDir()).getAbsolutePath() + "/");
        File finished = new File(componentOutputDir, FINISHED);
        Files.deleteIfExists(finished.toPath());
        setUnlessGiven("component.interpreter.path", "python3");
        setUnlessGiven("component.program.path", "program/run_component.py");
        // The platform logs the command, and a condition on rows may name a student.
        File arguments = new File(componentOutputDir, ARGUMENTS);
        Files.createDirectories(arguments.toPath().getParent());
        Files.write(arguments.toPath(), launcherArguments().getBytes(StandardCharsets.US_ASCII));
        Element given = componentOptions;
        componentOptions = new Element("options").addContent(new Element("arguments").setText(ARGUMENTS));
        try {
            runExternal();
        } finally {
            componentOptions = given;
            Files.deleteIfExists(arguments.toPath());
        }
        if (errorMessages.size() == 1 && errorMessages.get(0).contains("IOException: Cannot run program")) {
            errorMessages.set(0, "Python did not start as " + System.getProperty("component.interpreter.path")
                    + "; the operator must set component.interpreter.path in build.properties.");
        } else if (errorMessages.isEmpty() && !finished.exists()) {
            addErrorMessage("Python stopped before it finished; it may have been killed, or run out of memory.");
        }
    }

    /** Values are percent-encoded, so they hold no space and read alike in every locale. */
    private String launcherArguments() throws IOException {
        StringBuilder text = new StringBuilder("-job " + schema.getAttributeValue("job", SKILLFIT));
        for (Element given : children(componentOptions)) {
            String value = URLEncoder.encode(option(given.getName()), "UTF-8").replace("+", "%20");
            text.append(value.isEmpty() ? "" : " -" + given.getName() + " " + value);
        }
        return text.toString();
    }

    private void attachOutputs() {
        // The platform keeps a label only if it equals the column's name with XML entities.
        for (Map.Entry<Integer, String> column : preselected.entrySet()) {
            declare(column.getKey(), META_DATA_LABEL, 0, WorkflowFileUtils.htmlEncode(column.getValue()));
        }
        for (int node = 0; node < outputs().size(); node++) {
            Element output = outputs().get(node);
            if (fileOf(output).exists() || output.getAttribute("optional", SKILLFIT) == null) {
                addOutputFile(fileOf(output), node, 0, fileType(node));
            }
        }
    }

    /** In ASCII, which every locale reads alike. */
    private void printOutput() {
        String xml = getOutput();
        StringBuilder ascii = new StringBuilder();
        for (int at = 0; at < xml.length(); at = xml.offsetByCodePoints(at, 1)) {
            int code = xml.codePointAt(at);
            ascii.append(code < 128 ? String.valueOf((char) code) : "&#" + code + ";");
        }
        System.out.println(ascii);
    }

    /** An option's text with its XML entities decoded, or "". */
    private String option(String name) {
        String value = componentOptions.getChildTextTrim(name);
        return value == null ? "" : WorkflowFileUtils.htmlDecode(stripInputTags(value));
    }

    final String firstGiven(String... options) {
        for (String name : options) {
            if (!option(name).isEmpty()) {
                return option(name);
            }
        }
        return "";
    }

    final void declare(int node, String role, int index, String column) {
        addMetaData(fileType(node), node, role, role + index, index, column);
    }

    /** Downstream drop-downs preselect the column `label`, which may be null. */
    final void declareSteps(int node, StepColumns steps, String label) {
        for (Map.Entry<Integer, String> column : steps.byPosition.entrySet()) {
            String role = column.getValue().equals(label) ? META_DATA_LABEL : META_DATA_HEADER;
            declare(node, role, column.getKey(), column.getValue());
        }
        if (label != null) {
            preselected.put(node, label);
        }
    }

    /** The input's columns come from its metadata, since the file may not exist yet. */
    final StepColumns stepColumns() {
        Map<Integer, String> input = new TreeMap<>();
        if (inputXml.containsKey(0)) {
            for (Element file : children(inputXml.get(0).get(0).getChild("files"))) {
                for (Element column : children(file.getChild(META_DATA))) {
                    if (column.getChild("index") != null && column.getChild("name") != null) {
                        input.put(Integer.valueOf(column.getChildTextTrim("index")), column.getChildTextTrim("name"));
                    }
                }
            }
        }
        return new StepColumns(input, !firstGiven("kc_column", "outcome_column").isEmpty());
    }

    private String[] fixedColumns(int node) {
        String columns = outputs().get(node).getAttributeValue("columns", SKILLFIT);
        return columns == null ? new String[0] : columns.split(",");
    }

    private List<Element> outputs() {
        return members("OutputType");
    }

    private File fileOf(Element output) {
        return new File(getComponentOutputDir(), output.getAttributeValue("file", SKILLFIT));
    }

    private String fileType(int node) {
        return members("OutFileList" + node).get(0).getAttributeValue("ref");
    }

    /** The elements in the sequence or choice of one of the schema's types. */
    private List<Element> members(String type) {
        for (Element definition : children(schema)) {
            if (type.equals(definition.getAttributeValue("name"))) {
                return children(children(definition).get(0));
            }
        }
        throw new IllegalStateException("The schema has no type " + type);
    }

    @SuppressWarnings("unchecked")
    private static List<Element> children(Element parent) {
        return parent == null ? new ArrayList<Element>() : parent.getChildren();
    }

    private static void setUnlessGiven(String property, String value) {
        System.setProperty(property, System.getProperty(property, value));
    }
}

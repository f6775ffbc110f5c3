package edu.cmu.pslc.datashop.workflows;

import java.io.File;
import java.io.FileReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.SchemaFactory;

import org.jdom.Element;
import org.jdom.JDOMException;
import org.jdom.input.SAXBuilder;
import org.jdom.output.XMLOutputter;
import org.xml.sax.SAXException;

/**
 * A stand-in for the platform's base class, with only the members that our wrappers use. Like the
 * real one, it ignores the program's exit code and takes any text on its stderr for an error.
 */
@SuppressWarnings("unchecked")
public abstract class AbstractComponent {
    public static final String META_DATA = "metadata", META_DATA_HEADER = "header", META_DATA_LABEL = "label";

    protected Element component, componentOptions;
    protected String componentOutputDir;
    protected final List<String> errorMessages = new ArrayList<>();
    protected final Map<Integer, List<Element>> inputXml = new TreeMap<>();
    private final List<Element> outputFiles = new ArrayList<>();
    private List<String> arguments;
    private String toolDir;

    protected abstract void parseOptions();

    protected abstract void processOptions();

    protected abstract void runComponent();

    public void startComponent(String[] args) {
        arguments = Arrays.asList(args);
        toolDir = argument("-toolDir");
        try {
            System.getProperties().load(new FileReader(toolDir + "build.properties"));
            component = new SAXBuilder().build(new File(argument("-componentXmlFile"))).getRootElement();
            Element schema = new SAXBuilder().build(new File(getSchemaPath())).getRootElement();
            for (Element type : (List<Element>) schema.getChildren()) {
                if (type.getAttributeValue("name", "").startsWith("OutFileList")) {
                    outputFiles.add(new Element("file").addContent(new Element(META_DATA)));
                }
            }
        } catch (IOException | JDOMException error) {
            throw new IllegalStateException(error);
        }
        componentOptions = component.getChild("options");
        componentOutputDir = argument("-workflowDir") + component.getChildText("component_id") + "/output/";
        for (Element input : (List<Element>) component.getChild("inputs").getChildren()) {
            int node = Integer.parseInt(input.getName().replace("input", ""));
            inputXml.computeIfAbsent(node, key -> new ArrayList<>()).add(input);
        }
        if (validate()) {
            parseOptions();
            processOptions();
            if (arguments.contains("-preprocess")) {
                System.out.println(getOutput());
            } else {
                runComponent();
            }
        }
    }

    public Boolean validate() {
        try {
            SchemaFactory.newDefaultInstance().newSchema(new File(getSchemaPath())).newValidator()
                    .validate(new StreamSource(new File(argument("-componentXmlFile"))));
        } catch (IOException | SAXException error) {
            addErrorMessage(error.toString());
        }
        return errorMessages.isEmpty();
    }

    protected File runExternal() {
        List<String> command = new ArrayList<>(List.of(System.getProperty("component.interpreter.path").split(" ")));
        command.add(toolDir + System.getProperty("component.program.path"));
        command.addAll(List.of("-programDir", toolDir, "-workingDir", componentOutputDir));
        for (Element option : (List<Element>) componentOptions.getChildren()) {
            if (!option.getText().isEmpty()) {
                command.addAll(List.of("-" + option.getName(), option.getText()));
            }
        }
        inputXml.forEach((node, inputs) -> {
            for (Element file : (List<Element>) inputs.get(0).getChild("files").getChildren()) {
                String path = new File(file.getChildText("file_path")).getAbsolutePath();
                command.addAll(List.of("-node", node.toString(), "-fileIndex", "0", path));
            }
        });
        try {
            Process program = new ProcessBuilder(command).directory(new File(componentOutputDir))
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
            new String(program.getErrorStream().readAllBytes(), StandardCharsets.UTF_8).lines()
                    .forEach(this::addErrorMessage);
            program.waitFor();
        } catch (IOException | InterruptedException error) {
            addErrorMessage(error.toString());
        }
        return new File(componentOutputDir);
    }

    protected void addMetaData(String type, Integer node, String role, String id, Integer index, String name) {
        outputFiles.get(node).setName(type).getChild(META_DATA).addContent(new Element(role)
                .addContent(text("id", id)).addContent(text("index", index)).addContent(text("name", name)));
    }

    public void addOutputFile(File file, Integer node, Integer fileIndex, String type) {
        if (file.length() == 0) {
            addErrorMessage("Output file " + file.getName() + " is empty.");
        }
        outputFiles.get(node).setName(type).addContent(text("file_path", file.getAbsolutePath()))
                .addContent(text("index", node)).addContent(text("label", type));
    }

    public String getOutput() {
        Element outputs = new Element("outputs");
        for (Element file : outputFiles) {
            outputs.addContent(new Element("output" + outputFiles.indexOf(file))
                    .addContent(text("errors", errorMessages.isEmpty() ? null : String.join("\n", errorMessages)))
                    .addContent(new Element("files").addContent(file)));
        }
        return new XMLOutputter().outputString(outputs);
    }

    public static String stripInputTags(String choice) {
        return choice.replaceAll("^Input \\d+ \\(\\d+\\) - (.*) \\(column \\d+\\)$", "$1");
    }

    public void addErrorMessage(String message) {
        errorMessages.add(message);
    }

    public String getSchemaPath() {
        return argument("-schemaFile");
    }

    public String getToolDir() {
        return toolDir;
    }

    public void setToolDir(String folder) {
        toolDir = folder;
    }

    public String getComponentOutputDir() {
        return componentOutputDir;
    }

    private String argument(String flag) {
        return arguments.get(arguments.indexOf(flag) + 1);
    }

    private static Element text(String name, Object value) {
        return new Element(name).setText(value == null ? null : value.toString());
    }
}

package edu.cmu.pslc.datashop.servlet.workflows;

/** A stand-in for the platform's class of this name. */
public final class WorkflowFileUtils {
    public static String htmlEncode(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }

    public static String htmlDecode(String text) {
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    }
}

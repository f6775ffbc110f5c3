import edu.cmu.pslc.afm.transferModel.AFMTransferModel;
import edu.cmu.pslc.afm.transferModel.PenalizedAFMTransferModel;
import edu.cmu.pslc.lfa.dataStructures.BICHeuristic;
import edu.cmu.pslc.lfa.dataStructures.ProblemTranferModelSplit;
import edu.cmu.pslc.lfa.searchFunctions.LFASearch;
import edu.cmu.pslc.statisticalCorrectnessModeling.utils.FileHelper;
import edu.cmu.pslc.statisticalCorrectnessModeling.utils.IOUtil;
import edu.cmu.pslc.statisticalCorrectnessModeling.utils.dataStructure.StatisticalValue;
import java.util.ArrayList;

/**
 * Times LearnSphere's LFA engine with the defaults of its component, AnalysisLFASearch.
 *
 * <p>Arguments: a rollup in DataShop's layout, an empty folder, and the number of KC models, all of
 * which are factors. Prints the seconds, without Java's start, and the best BIC.
 */
class LfaSearch {
    static final int ITERATIONS = 50, REPEATS_TO_STOP = 5, STATES = 1000, MOST_KCS = 100;

    public static void main(String[] arguments) {
        long start = System.nanoTime();
        String folder = arguments[1] + "/";
        var names = new ArrayList<String>();
        for (int at = 0; at < Integer.parseInt(arguments[2]); at++) {
            var factor = new PenalizedAFMTransferModel();
            factor.init(FileHelper.getSSSVSFromDatashopExportV7(arguments[0], at, false), false);
            names.add("factor" + at);
            IOUtil.writeString2DArray(factor.getQ().toString2D(), folder + names.get(at));
            if (at == 0) {
                IOUtil.writeString2DArray(factor.getAFMDataObject().computeMinSSS(), folder + "steps");
            }
        }
        var search = new LFASearch();
        var bic = new BICHeuristic();
        String listed = String.join(",", names);
        var oneKc = search.setupSearchWithDatashopExportFiles(folder, folder, listed, listed, "steps");
        search.init(ITERATIONS, STATES, STATES, bic, oneKc);
        search.setOnMultiCore(false);
        search.setStopRepetitionCount(REPEATS_TO_STOP);
        search.search(new ProblemTranferModelSplit(bic, MOST_KCS));
        var state = (AFMTransferModel) search.getTopNodes(STATES).get(0).getState();
        Object best = state.getStatisticalValues().get(StatisticalValue.BIC);
        double seconds = (System.nanoTime() - start) / 1e9;
        System.out.println("\n{\"seconds\": " + seconds + ", \"objective\": " + best + "}");
    }
}

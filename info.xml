<info>
  <author>The skillfit project</author>
  <abstract>
    Fits the Additive Factors Model (AFM), AFM with slipping (AFM+S) or a mixed model (mixed AFM,
    iAFM or PFA), cross-validates it, and reports which knowledge components (KCs) need a look.
  </abstract>
  <details>
    <p>AFM predicts a first attempt from the student, the step's KCs and the practice so far. AFM+S
      adds a chance of slipping for each KC. Log-likelihood, AIC and BIC are computed as DataShop
      computes them. An intercept belongs to a KC's first opportunity.</p>
    <p>The mixed models are fitted as lme4's glmer fits them. Their log-likelihood is the marginal
      one, so do not rank their AIC or BIC against AFM's. Cross-validated RMSE compares any two.</p>
    <p>The first three outputs, and the options KC model, Model and File type, are those of the
      Python AFM component, so this one can take its place in a workflow.</p>
  </details>
  <inputs>
    <ol>
      <li>A DataShop student-step or transaction export, a KDD Cup file, or a plain log. It may be
        text, zip, gzip, xlsx or Parquet.</li>
      <li>Optional: more KC models, as a table with a row for each item. DataShop's KC-model export
        and the table of Skillfit KC Search both work.</li>
    </ol>
  </inputs>
  <outputs>
    <ol>
      <li>The student-step file, with the Predicted Error Rate filled in (by AFM+S when both ran).</li>
      <li>Model values: the fit and the cross-validated RMSE of each model.</li>
      <li>Parameters of the model that made the predictions of the first output. For PFA, slope is
        the mean of the success and failure slopes, weighted by the KC's right and wrong answers.</li>
      <li>The report: findings, learning curves and tables.</li>
      <li>A zip file of every table and figure, the saved models, and any comparison.</li>
      <li>With Compare KC models: the report of the comparison.</li>
    </ol>
  </outputs>
  <options>
    <ul>
      <li><b>KC model</b>: the KC column to fit, of either input.</li>
      <li><b>KC model name</b>: type a name here when the list is empty, as for a zip file. It goes
        before the list. With neither, the first KC model that has values is used.</li>
      <li><b>Model</b>: AFM, AFM+S or both. Or a mixed model: mixed (AFM with random students and
        KCs), iAFM (also a learning rate for each student) or PFA (separate slopes for earlier
        successes and failures).</li>
      <li><b>Item effects</b>: give a mixed model a difficulty for each item.</li>
      <li><b>Group</b>: a column, such as Condition, whose groups of students are to be compared.</li>
      <li><b>File type</b>: has no effect, because the kind of file is told from its content.</li>
      <li><b>CV</b>, <b>Folds</b>, <b>Repeats</b>, <b>Seed</b>: cross-validation. Student and item
        hold out whole students and items; unstratified and stratified hold out rows.</li>
      <li><b>CV predictions</b>: add each step's held-out prediction to the zip file.</li>
      <li><b>Compare KC models</b>: also rank all the file's KC models on the same steps and folds.
        <b>Min coverage</b> is the share of steps that must stay common to those ranked.</li>
      <li><b>Plots</b>: draw figures. <b>Curves</b>: all, or KC names joined by ~~. Left blank, the
        KCs that most need a look are drawn.</li>
      <li><b>Min students</b>, <b>Min points</b>, <b>Low error</b>, <b>High error</b>,
        <b>Min slope</b>: DataShop's thresholds for learning-curve categories. Error rates run from
        0 to 1.</li>
      <li><b>Mastery</b>: the chance of a correct answer that counts as mastery.</li>
      <li><b>Student column</b>, <b>KC column</b>, <b>Outcome column</b>, <b>Item column</b>,
        <b>Order column</b>: for a plain log whose columns are not recognised.</li>
      <li><b>Correct code</b>, <b>Incorrect code</b>, <b>Missing code</b>: the file's own outcome
        values, separated by commas, or by ~~ if they hold one.</li>
      <li><b>Correct from</b>: with partial credit, the lowest score that counts as correct.</li>
      <li><b>Where</b>: read only the rows with COLUMN=VALUE, or with COLUMN!=VALUE. Join several
        conditions by ~~.</li>
      <li><b>Duplicates</b>, <b>Attempts</b>, <b>File order</b>, <b>KC separator</b>, <b>Recount</b>:
        how to read repeated rows, retries, rows whose order is open, cells with several KCs, and
        opportunities that no longer fit their KCs. A message asks for them where they matter.</li>
      <li><b>Encoding</b>, <b>Date order</b>, <b>Part</b> (a zip member or a sheet): needed only
        when a message asks for them.</li>
    </ul>
  </options>
</info>

<info>
  <author>The skillfit project</author>
  <abstract>
    Improves a model of knowledge components (KCs) by splitting and merging its KCs, and measures
    the gain on students whom the search has not seen.
  </abstract>
  <details>
    <p>Each move comes with its evidence. Transfer means that practice on one side does not carry
      over to the other. Difficulty means that one side is harder, which need not be another skill.</p>
    <p>The result was learnt from these students, so a fit to the same students flatters it. The
      report's held-out RMSE repeats the whole search in each fold.</p>
  </details>
  <inputs>
    <ol>
      <li>A DataShop student-step or transaction export, a KDD Cup file, or a plain log with an item
        column. It may be text, zip, gzip, xlsx or Parquet.</li>
      <li>Optional: the data set's KC-model export from DataShop. Only that has the Step IDs that an
        import needs. Its KC models, or those of any table with a row for each item, can be the
        start or factors.</li>
    </ol>
  </inputs>
  <outputs>
    <ol>
      <li>The student-step file, with the result as the KC model Search.</li>
      <li>The splits and merges, in the order in which they were made.</li>
      <li>With a KC-model export: the import file. Connect it to Skill Model Import.</li>
      <li>The report.</li>
      <li>The result with a row for each item. Connect it to the second input of Skillfit AFM.</li>
      <li>A zip file of every table and figure.</li>
    </ol>
  </outputs>
  <options>
    <ul>
      <li><b>KC model</b>: the KC column to start from, of either input.</li>
      <li><b>KC model name</b>: type a name here when the list is empty, as for a zip file. It goes
        before the list. With neither, the first KC model that has values is used.</li>
      <li><b>Factors</b>: KC models, or columns that describe items, to split by. Join several names
        by ~~.</li>
      <li><b>Split by factors</b>, <b>Split by names</b>, <b>Split by data</b>: whether splits may
        come from those factors, from the names of problems and steps, and from the answers alone.</li>
      <li><b>CV</b>, <b>Folds</b>, <b>Repeats</b>, <b>Seed</b>: repeat the search within folds of
        students, or not.</li>
      <li><b>Plots</b>: add figures of the moves to the zip file.</li>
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

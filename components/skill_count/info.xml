<info>
  <author>The skillfit project</author>
  <abstract>Estimates how many latent skills a test measures, and groups its items by skill.</abstract>
  <details>
    <p>The recommended count comes from a model trained on simulated tests. The report gives its
      probabilities, the answers of the classical rules, and a caution when the data are unlike
      those that the model was trained on.</p>
  </details>
  <inputs>
    A matrix with a row for each student and a column for each item (1 correct, 0 incorrect, blank
    missing), a table with a row for each answer, or a DataShop student-step or transaction export,
    where a student's first attempt at an item counts. Text, zip, gzip, xlsx and Parquet all work.
  </inputs>
  <outputs>
    <ol>
      <li>The number of skills by each method, with the recommended one first.</li>
      <li>Each item's skill and loadings.</li>
      <li>The report.</li>
      <li>For an export or a log: the student-step file, with the grouping as the KC model Skillfit.
        It was learnt from these students, so a fit to the same students flatters it.</li>
      <li>A zip file of every table and figure.</li>
    </ol>
  </outputs>
  <options>
    <ul>
      <li><b>Skills</b>: the number of groups to put the items in. 0 takes the recommended number.</li>
      <li><b>Plots</b>: draw figures in the report.</li>
      <li><b>Student column</b>, <b>Item column</b>, <b>Outcome column</b>, <b>Order column</b>: for
        a table whose columns are not recognised.</li>
      <li><b>Correct code</b>, <b>Incorrect code</b>, <b>Missing code</b>: what the cells mean, if
        not 1, 0 and blank. Separate several values by commas, or by ~~ if they hold one.</li>
      <li><b>Correct from</b>: with partial credit, the lowest score that counts as correct.</li>
      <li><b>Where</b>: read only the rows with COLUMN=VALUE, or with COLUMN!=VALUE. Join several
        conditions by ~~.</li>
      <li><b>Keep column</b>, <b>Drop column</b>: choose the columns of a matrix that hold items. *
        stands for any text. Join several names by ~~.</li>
      <li><b>Rows are</b>, <b>Duplicates</b>, <b>File order</b>: what the rows of a matrix stand for,
        and how to read repeated rows and rows whose order is open. A message asks for them.</li>
      <li><b>Encoding</b>, <b>Date order</b>, <b>Part</b> (a zip member or a sheet): only if an
        error asks for one.</li>
    </ul>
  </options>
</info>

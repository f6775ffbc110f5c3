<component>
  <workflow_id>1</workflow_id>
  <component_id>SkillfitSkillCount</component_id>
  <component_id_human>Analysis #1</component_id_human>
  <component_name>Skillfit_Skill_Count</component_name>
  <component_type>analysis</component_type>
  <left>300</left>
  <top>50</top>
  <options>
    <plots>true</plots>
  </options>
  <inputs>
    <input0>
      <component_id>Import-1</component_id>
      <component_id_human>Import #1</component_id_human>
      <component_type>import</component_type>
      <component_name>import</component_name>
      <elapsed_seconds>0</elapsed_seconds>
      <errors />
      <files>
        <csv>
          <file_path>test/test_data/component_responses.csv</file_path>
          <file_name>component_responses.csv</file_name>
          <index>0</index>
          <label>csv</label>
        </csv>
      </files>
    </input0>
  </inputs>
</component>

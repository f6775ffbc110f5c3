-- Also add <@NAME@ /> under <Analysis> in CommonResources/ComponentTypeHierarchy.xml.
INSERT INTO workflow_component SET
  component_type = 'Analysis',
  component_name = '@NAME@',
  tool_dir = '@FOLDER@/',
  schema_path = '@FOLDER@/schemas/@ID@_v1_0.xsd',
  interpreter_path = '/usr/bin/java -Dfile.encoding=UTF-8 -jar',
  tool_path = '@FOLDER@/dist/@ID@-1.0.jar',
  enabled = 1,
  author = 'system',
  citation = 'skillfit',
  version = '1.0',
  info = '@SUMMARY@';

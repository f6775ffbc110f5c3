-- Also add <@NAME@ /> under <Analysis> in CommonResources/ComponentTypeHierarchy.xml.
INSERT INTO workflow_component (
  component_type, component_name, tool_dir, schema_path, interpreter_path, tool_path,
  enabled, author, citation, version, info
) VALUES (
  'Analysis',
  '@NAME@',
  '@FOLDER@/',
  '@FOLDER@/schemas/@ID@_v1_0.xsd',
  '/usr/bin/java -Dfile.encoding=UTF-8 -jar',
  '@FOLDER@/dist/@ID@-1.0.jar',
  1, 'system', 'skillfit', '1.0',
  '@SUMMARY@'
);

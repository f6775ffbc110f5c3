<project name="skillfit" default="dist" basedir=".">
  <description>
    Builds a LearnSphere/Tigris component. The folder must stand beside CommonLibraries and CommonSchemas.
  </description>

  <!-- A packaged folder says which component it is. The repository root is the AFM component. -->
  <property file="build.properties" />
  <property file="component.properties" />
  <property name="component.id" value="AnalysisSkillfitAfm" />
  <property name="component.main" value="AfmMain" />

  <property name="lib" location="../CommonLibraries" />
  <property name="classes" location="build/classes" />
  <property name="jar" location="dist/${component.id}-1.0.jar" />
  <property name="component.xml" location="test/components/${component.id}.xml" />
  <property name="package.dir" location="dist/components" />
  <property name="install.dir" value="/datashop/workflow_components" />

  <path id="platform">
    <fileset dir="${lib}" includes="*.jar" erroronmissingdir="false" />
  </path>

  <target name="compile">
    <available file="${lib}/datashop.jar" property="platform.found" />
    <fail unless="platform.found"
        message="${lib}/datashop.jar is missing. Put this folder beside the platform's CommonLibraries." />
    <mkdir dir="${classes}" />
    <javac srcdir="source" destdir="${classes}" classpathref="platform" encoding="UTF-8" debug="true"
        includeantruntime="false" />
  </target>

  <target name="dist" depends="compile" description="Build the component's jar.">
    <mkdir dir="dist" />
    <manifestclasspath property="manifest.classpath" jarfile="${jar}">
      <classpath refid="platform" />
    </manifestclasspath>
    <jar destfile="${jar}" basedir="${classes}">
      <manifest>
        <attribute name="Main-Class" value="skillfit.tigris.${component.main}" />
        <attribute name="Class-Path" value="${manifest.classpath}" />
      </manifest>
    </jar>
  </target>

  <!-- The server's user may read this folder and yet not write to it. The jar is then run as it is. -->
  <target name="-find-places">
    <condition property="read.only">
      <or>
        <not><isfileselected file="."><writable /></isfileselected></not>
        <resourcecount when="greater" count="0">
          <fileset dir="." includes="build/** dist/*.jar"><not><writable /></not></fileset>
        </resourcecount>
      </or>
    </condition>
    <tempfile property="temporary.dir" destdir="${java.io.tmpdir}" prefix="skillfit-" />
    <condition property="workflow.dir" value="${temporary.dir}" else="${basedir}/build/workflow">
      <isset property="read.only" />
    </condition>
  </target>

  <target name="-dist-if-writable" depends="-find-places" unless="read.only">
    <antcall target="dist" />
  </target>

  <target name="runComponent" depends="-dist-if-writable" description="Run the component on its test XML.">
    <fail message="${jar} is missing. Run ant dist as the owner of this folder.">
      <condition><not><available file="${jar}" /></not></condition>
    </fail>
    <!-- The platform cannot make this folder on a machine that has no group named datashop. -->
    <xmlproperty file="${component.xml}" prefix="xml" />
    <mkdir dir="${workflow.dir}/${xml.component.component_id}/output" />
    <java jar="${jar}" fork="true" dir="${basedir}" outputproperty="printed" logError="true">
      <jvmarg value="-Dfile.encoding=UTF-8" />
      <sysproperty key="log.folder" value="${workflow.dir}/" />
      <arg value="-componentXmlFile" /><arg value="${component.xml}" />
      <arg value="-workflowDir" /><arg value="${workflow.dir}/" />
      <arg value="-schemaFile" /><arg value="${basedir}/schemas/${component.id}_v1_0.xsd" />
      <arg value="-toolDir" /><arg value="${basedir}/" />
    </java>
    <echo message="${printed}" />
    <!-- The jar exits with 0 whatever happens. -->
    <fail message="The component failed; see its errors above.">
      <condition><not><contains string="${printed}" substring="&lt;errors /&gt;" /></not></condition>
    </fail>
  </target>

  <target name="clean" description="Remove what the other targets made.">
    <delete dir="build" />
    <delete dir="dist" />
  </target>

  <macrodef name="component-folder">
    <attribute name="id" />
    <attribute name="name" />
    <attribute name="main" />
    <attribute name="info" />
    <attribute name="data" />
    <attribute name="summary" />
    <attribute name="unneeded" />
    <sequential>
      <fail message="${package.dir}/@{id} is skillfit's repository; choose another package.dir.">
        <condition><available file="${package.dir}/@{id}/components/register.sql" /></condition>
      </fail>
      <!-- A module that the repository has lost must not linger. The operator's build.properties stays. -->
      <delete dir="${package.dir}/@{id}/program" />
      <copy todir="${package.dir}/@{id}" overwrite="true">
        <fileset dir="." excludes="**/__pycache__/**">
          <include name="build.xml" />
          <include name="build.properties.sample" />
          <include name="log4j.properties" />
          <include name="LICENSE*" />
          <include name="program/run_component.py" />
          <include name="program/skillfit/**" />
          <include name="schemas/@{id}_v1_0.xsd" />
          <include name="source/**/SkillfitComponent.java" />
          <include name="source/**/StepColumns.java" />
          <include name="source/**/@{main}.java" />
          <include name="test/components/@{id}.xml" />
          <include name="test/test_data/@{data}" />
        </fileset>
      </copy>
      <copy file="@{info}" tofile="${package.dir}/@{id}/info.xml" overwrite="true" />
      <copy file="docs/tigris.md" tofile="${package.dir}/@{id}/README.md" overwrite="true" />
      <copy file="pyproject.toml" tofile="${package.dir}/@{id}/requirements.txt" overwrite="true" encoding="UTF-8">
        <filterchain>
          <tokenfilter>
            <filetokenizer />
            <replaceregex pattern=".*?\ndependencies = \[\s*(.*?\n)\].*" replace="\1" flags="s" />
            <replaceregex pattern=' *"(.*)",' replace="\1" flags="g" />
            <replaceregex pattern="^(@{unneeded}).*\r?\n" replace="" flags="gm" />
          </tokenfilter>
        </filterchain>
      </copy>
      <copy file="components/register.sql" todir="${package.dir}/@{id}" overwrite="true">
        <filterset>
          <filter token="ID" value="@{id}" />
          <filter token="NAME" value="@{name}" />
          <filter token="FOLDER" value="${install.dir}/@{id}" />
          <filter token="SUMMARY" value="@{summary}" />
        </filterset>
      </copy>
      <echo file="${package.dir}/@{id}/component.properties"
          message="component.id=@{id}${line.separator}component.main=@{main}${line.separator}" />
    </sequential>
  </macrodef>

  <target name="package" description="Write the components as self-contained folders.">
    <available file="components/register.sql" property="in.repository" />
    <fail unless="in.repository" message="This folder is packaged already; run ant package in skillfit's repository." />
    <component-folder id="AnalysisSkillfitAfm" name="Skillfit_AFM" main="AfmMain"
        info="info.xml" data="simulated_steps.txt" unneeded="click|tqdm|xgboost"
        summary="Fits and cross-validates AFM, AFM+S, iAFM and PFA, and draws learning curves." />
    <component-folder id="AnalysisSkillfitSkillCount" name="Skillfit_Skill_Count" main="SkillCountMain"
        info="components/skill_count/info.xml" data="component_responses.csv" unneeded="click|tqdm"
        summary="Estimates how many skills a test measures, and groups its items." />
    <component-folder id="AnalysisSkillfitKcSearch" name="Skillfit_KC_Search" main="KcSearchMain"
        info="components/kc_search/info.xml" data="simulated_steps.txt" unneeded="click|tqdm|xgboost"
        summary="Improves a KC model by splitting and merging its KCs." />
  </target>
</project>

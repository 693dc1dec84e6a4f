package testrun

import (
	"os"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

// needJava asks for Debian's junit4 and Maven plugins too, so that no build needs the network.
func needJava(t *testing.T, program string) {
	t.Helper()
	if os.Getenv("BUGBOT_TEST_PROJECTS") != "1" {
		t.Skip("set BUGBOT_TEST_PROJECTS=1 to run this")
	}
	testenv.Need(t, program)
	if _, err := os.Stat("/usr/share/maven-repo/junit/junit/4.x"); err != nil {
		t.Skip("Debian's junit4 is not installed")
	}
}

const (
	sumTest   = "a/src/test/java/p/SumTest.java::SumTest::"
	javaFiles = `
-- a/src/test/java/p/SumTest.java --
package p;
public class SumTest {
  @org.junit.Test public void adds() {}
  @org.junit.Test public void breaks() { throw new IllegalStateException("wrong sum"); }
}
-- b/src/test/java/p/BadTest.java --
package p;
public class BadTest { int i = "s"; }
`
)

func TestMaven(t *testing.T) {
	needJava(t, "mvn")
	t.Parallel()
	const id = "<groupId>g</groupId><artifactId>top</artifactId><version>1</version>"
	pom := func(file, body string) string {
		return "-- " + file + " --\n<project><modelVersion>4.0.0</modelVersion>" + body + "</project>\n"
	}
	root := unpack(t, javaFiles+pom("pom.xml", id+`<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>`)+
		pom("a/pom.xml", "<parent>"+id+"</parent><artifactId>a</artifactId>")+pom("b/pom.xml", "<parent>"+id+"</parent><artifactId>b</artifactId>"))
	const mvn = "mvn -o -Dmaven.repo.local=/usr/share/maven-repo test "
	play(t, root, "maven", []scenario{
		{mvn + "-pl a", Failed, sumTest + "adds=passed, " + sumTest + "breaks=failed", "wrong sum"},
		{mvn + "-pl a -DskipTests", NoTests, "", ""},
		{mvn + "-pl a '-Dtest=SumTest#adds'", Passed, sumTest + "adds=passed", ""},
		{mvn + "-pl a -Dtest=Absent", NoTests, "", ""},
		{mvn + "-q", Broken, sumTest + "adds=passed, " + sumTest + "breaks=failed", "Compilation failure"},
	}, "a/target/", "b/target/")
}

func TestGradle(t *testing.T) {
	needJava(t, "gradle")
	t.Parallel()
	root := unpack(t, javaFiles+`-- settings.gradle --
include 'a', 'b'
-- build.gradle --
subprojects {
  apply plugin: 'java'
  dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
}
`)
	const gradle = "gradle --offline --build-cache "
	passes := scenario{gradle + "--daemon :a:test --tests '*adds'", Passed, sumTest + "adds=passed", ""}
	play(t, root, "gradle", []scenario{
		passes, passes,
		{gradle + "test", Broken, sumTest + "adds=passed, " + sumTest + "breaks=failed", "compileTestJava"},
	}, "a/build/", "b/build/", "build/", ".gradle/")
}

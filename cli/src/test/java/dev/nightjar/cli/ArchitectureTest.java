package dev.nightjar.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.config.Setting;
import org.junit.jupiter.api.Test;

/** The structure of the connectors, the server and the commands. */
class ArchitectureTest {
    private static final String OWN = "dev\\.nightjar\\.(connectors|server|cli)\\..*";
    private static final String EXPORTED = "dev\\.nightjar(\\.(api|access|admin|bridge|mqtt|util))?\\.[A-Z].*"
            + "|dev\\.nightjar\\.(cluster\\.Cluster|cluster\\.Peers|storage\\.Backups)(\\$.*)?";
    private static final String MQTT_CLIENT = "dev\\.nightjar\\.mqtt\\.(codec|client)\\..*"
            + "|dev\\.nightjar\\.internal\\.network\\.(ClientLoop|RemoteAddress)";

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/testing/"))
            .importPackages("dev.nightjar.connectors", "dev.nightjar.server", "dev.nightjar.cli");

    @Test
    void theServerAndTheConnectorsUseOnlyExportedPackages() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.nightjar.cli..")
                .should()
                .dependOnClassesThat(ofNightjarOtherThan(OWN + "|" + EXPORTED))
                .check(CLASSES);
    }

    @Test
    void theCommandsAlsoUseOnlyTheMqttClient() {
        noClasses()
                .should()
                .dependOnClassesThat(ofNightjarOtherThan(OWN + "|" + EXPORTED + "|" + MQTT_CLIENT))
                .check(CLASSES);
    }

    /** The commands name settings to turn them into flags, but never see a section of the file. */
    @Test
    void onlyTheConfigPackageReadsSettings() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..config..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Section.class)
                .check(CLASSES);
        noClasses()
                .that()
                .resideOutsideOfPackages("..config..", "dev.nightjar.cli")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Setting.class)
                .check(CLASSES);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void topLevelClassesHaveNoCycles() {
        SliceAssignment byTopLevelClass = new SliceAssignment() {
            @Override
            public SliceIdentifier getIdentifierOf(JavaClass type) {
                String name = type.getName();
                return name.matches(OWN)
                        ? SliceIdentifier.of(name.replaceFirst("\\$.*", ""))
                        : SliceIdentifier.ignore();
            }

            @Override
            public String getDescription() {
                return "top-level classes";
            }
        };
        slices().assignedFrom(byTopLevelClass).should().beFreeOfCycles().check(CLASSES);
    }

    private static DescribedPredicate<JavaClass> ofNightjarOtherThan(String allowed) {
        return DescribedPredicate.describe("are internal to other modules", type -> {
            String name = type.getBaseComponentType().getName();
            return name.startsWith("dev.nightjar.") && !name.matches(allowed);
        });
    }
}

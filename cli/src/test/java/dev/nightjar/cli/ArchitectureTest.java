package dev.nightjar.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.config.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** The rules that hold across modules. */
class ArchitectureTest {
    private static final String OWN = "dev\\.nightjar\\.(connectors|server|cli)\\..*";
    private static final String API =
            "dev\\.nightjar(\\.(api|access|admin|bridge|mqtt|storage|cluster|connectors))?\\.[A-Z].*";
    private static final String EXPORTED = API + "|dev\\.nightjar\\.util\\..*";
    private static final String MQTT_CLIENT = "dev\\.nightjar\\.mqtt\\.(codec|client)\\..*"
            + "|dev\\.nightjar\\.internal\\.network\\.(ClientLoop|RemoteAddress)";

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/testing/"))
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("dev.nightjar");

    @Test
    void theServerAndTheConnectorsUseOnlyExportedPackages() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.nightjar.connectors..", "dev.nightjar.server..")
                .should()
                .dependOnClassesThat(ofNightjarOtherThan(OWN + "|" + EXPORTED))
                .check(CLASSES);
    }

    @Test
    void theCommandsAlsoUseOnlyTheMqttClient() {
        noClasses()
                .that()
                .resideInAPackage("dev.nightjar.cli..")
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
                return name.startsWith("dev.nightjar.")
                        ? SliceIdentifier.of(name.replaceFirst("\\$.*", ""))
                        : SliceIdentifier.ignore();
            }

            @Override
            public String getDescription() {
                return "top-level classes";
            }
        };
        slices().assignedFrom(byTopLevelClass)
                .should()
                .beFreeOfCycles()
                // A class and its builder name each other.
                .ignoreDependency(Nightjar.class, NightjarBuilder.class)
                .check(CLASSES);
    }

    @Test
    void noInternalTypeAppearsInAnApiSignature() {
        List<JavaClass> api = CLASSES.stream()
                .filter(type -> type.getName().matches(API) && isVisible(type))
                .toList();
        assertThat(api).hasSizeGreaterThan(50);
        var leaks = new TreeSet<String>();
        for (JavaClass type : api) {
            var named = new ArrayList<JavaType>(type.getInterfaces());
            type.getSuperclass().ifPresent(named::add);
            type.getFields().stream().filter(ArchitectureTest::isVisible).forEach(field -> named.add(field.getType()));
            type.getCodeUnits().stream().filter(ArchitectureTest::isVisible).forEach(method -> {
                named.add(method.getReturnType());
                named.addAll(method.getParameterTypes());
            });
            named.stream()
                    .flatMap(each -> each.getAllInvolvedRawTypes().stream())
                    .filter(ofNightjarOtherThan(API))
                    .forEach(internal -> leaks.add(type.getName() + " names " + internal.getName()));
        }
        assertThat(leaks).isEmpty();
    }

    private static boolean isVisible(HasModifiers element) {
        return element.getModifiers().contains(JavaModifier.PUBLIC)
                || element.getModifiers().contains(JavaModifier.PROTECTED);
    }

    private static DescribedPredicate<JavaClass> ofNightjarOtherThan(String allowed) {
        return DescribedPredicate.describe("are internal to other modules", type -> {
            String name = type.getBaseComponentType().getName();
            return name.startsWith("dev.nightjar.") && !name.matches(allowed);
        });
    }
}

package dev.nightjar;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.nightjar.internal.observe.TraceRecording;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import org.junit.jupiter.api.Test;

/** The rules for the core. The test of the same name in {@code cli} has those that hold across all modules. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.nightjar");

    @Test
    void onlyTheNetworkPackageKnowsSockets() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..network")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.netty.channel..")
                .check(CLASSES);
    }

    @Test
    void protocolAndStateReadNoClockOfTheirOwn() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..mqtt..",
                        "..connection",
                        "..session",
                        "..publish",
                        "..delivery",
                        "..loop",
                        "..bridge",
                        "..state",
                        "..queue",
                        "..store")
                .should()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .check(CLASSES);
    }

    @Test
    void theCoreKnowsNeitherItsUsersNorTraces() {
        noClasses()
                .that()
                .resideInAnyPackage("..publish", "..delivery", "..loop", "..internal.session")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..connection", "..bridge", "..inprocess", "..network")
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAnyPackage("..publish", "..delivery")
                .and()
                .doNotHaveSimpleName("SystemValues")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(SessionKind.class, TraceRecording.class)
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAnyPackage("..queue", "..store")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..observe")
                .check(CLASSES);
    }

    @Test
    void onlyTheStateMachineDecodesAKindFromAStoredId() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..state", "..origin")
                .should()
                .callMethod(SessionKind.class, "decode", String.class)
                .orShould()
                .callMethod(Origin.class, "decode", long.class, String.class)
                .check(CLASSES);
    }

    /** With private fields, a class cannot reach through one collaborator's fields for another. */
    @Test
    void collaboratorsArePassedIn() {
        fields().that()
                .areDeclaredInClassesThat()
                .resideInAnyPackage(
                        "..connection",
                        "..session",
                        "..publish",
                        "..delivery",
                        "..loop",
                        "..bridge",
                        "..inprocess",
                        "..observe")
                .and()
                .areDeclaredInClassesThat()
                .areTopLevelClasses()
                .and()
                .areNotStatic()
                .should()
                .bePrivate()
                .check(CLASSES);
    }
}

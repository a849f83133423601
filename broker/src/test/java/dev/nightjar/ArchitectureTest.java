package dev.nightjar;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses BROKER = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.nightjar");

    @Test
    void packagesDependOneWay() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(BROKER);
    }

    @Test
    void onlyTheTransportKnowsChannels() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..network")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.netty.channel..")
                .check(BROKER);
    }

    @Test
    void protocolAndStateReadNoClockOfTheirOwn() {
        noClasses()
                .that()
                .resideInAnyPackage("..session", "..io", "..state", "..queue", "..store", "..wire", "..topic")
                .should()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .check(BROKER);
    }
}

package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The JVM silently ignores a rule that names nothing, so a rename would void it unnoticed. */
class CompilerCommandsTest {
    static Stream<String> patterns() throws IOException {
        return Files.readAllLines(Path.of("../dist/files/lib/compiler-commands")).stream()
                .filter(line -> line.contains("::"))
                .map(line -> line.split(" ", 2)[1]);
    }

    @ParameterizedTest
    @MethodSource("patterns")
    void aRuleNamesCodeThatExists(String pattern) throws ClassNotFoundException {
        String[] parts = pattern.split("::", 2);
        if (parts[0].endsWith(".*")) {
            assertThat(getClass().getResource("/" + parts[0].replace(".*", "").replace('.', '/')))
                    .isNotNull();
        } else {
            assertThat(Class.forName(parts[0]).getDeclaredMethods())
                    .extracting(Method::getName)
                    .anyMatch(name -> parts[1].equals("*") || parts[1].equals(name));
        }
    }
}

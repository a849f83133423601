package dev.nightjar.server.util;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextFileTest {
    @ParameterizedTest
    @CsvSource({"0, is not UTF-8 text", "1, is larger than 256 MiB"})
    void aFileIsReadOnlyUpToItsLimit(int bytesPastLimit, String complaint, @TempDir Path directory) throws IOException {
        Path zeros = directory.resolve("zeros");
        try (var file = new RandomAccessFile(zeros.toFile(), "rw")) {
            file.setLength((256L << 20) + bytesPastLimit);
        }
        assertThatThrownBy(() -> TextFile.read(zeros)).hasMessageContainingAll("zeros", complaint);
    }
}

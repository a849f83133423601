package dev.nightjar.cluster.internal.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeFilesTest {
    @TempDir
    Path directory;

    @Test
    void aNodeThatStopsWhileRejoiningStillKnowsThatItMayAddItself() throws IOException {
        var files = new NodeFiles(directory);
        files.prepare("a");
        files.noteWasMember();
        Path halfCopied = Files.createDirectories(files.groupDirectory());

        var restarted = new NodeFiles(directory);
        assertThat(restarted.prepare("a")).isFalse();
        assertThat(halfCopied).doesNotExist();
        assertThat(restarted.wasMember()).isTrue();
        restarted.admit("a");
        assertThat(restarted.wasMember()).isFalse();
    }

    @Test
    void aDirectoryServesOneNodeOnly() throws IOException {
        new NodeFiles(directory).admit("a");
        assertThatThrownBy(() -> new NodeFiles(directory).prepare("b"))
                .hasMessageContaining("belongs to the node \"a\"");
    }
}

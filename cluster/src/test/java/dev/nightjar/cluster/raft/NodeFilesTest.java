package dev.nightjar.cluster.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeFilesTest {
    @TempDir
    Path folder;

    @Test
    void aNodeThatStopsWhileRejoiningStillKnowsThatItMayAddItself() throws IOException {
        var files = new NodeFiles(folder);
        files.prepare("a");
        files.noteWasMember();
        Path halfCopied = Files.createDirectories(files.groupFolder());

        var restarted = new NodeFiles(folder);
        assertThat(restarted.prepare("a")).isFalse();
        assertThat(halfCopied).doesNotExist();
        assertThat(restarted.wasMember()).isTrue();
        restarted.admit("a");
        assertThat(restarted.wasMember()).isFalse();
    }

    @Test
    void aFolderServesOneNodeOnly() throws IOException {
        new NodeFiles(folder).admit("a");
        assertThatThrownBy(() -> new NodeFiles(folder).prepare("b")).hasMessageContaining("belongs to the node \"a\"");
    }
}

package dev.nightjar.cluster.internal.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.StateMachineLogEntryProto;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogOutputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TornWritesTest {
    @TempDir
    Path directory;

    private Path segment;
    private final List<Integer> ends = new ArrayList<>();

    /** Has Ratis itself write three entries. */
    @BeforeEach
    void write() throws IOException {
        segment = directory.resolve("log_inprogress_0");
        for (int index = 0; index < 3; index++) {
            try (var out = new SegmentedRaftLogOutputStream(
                    segment.toFile(), index > 0, 1 << 20, 4096, ByteBuffer.allocateDirect(4096))) {
                out.write(LogEntryProto.newBuilder()
                        .setTerm(1)
                        .setIndex(index)
                        .setStateMachineLogEntry(StateMachineLogEntryProto.newBuilder()
                                .setLogData(ByteString.copyFromUtf8("x".repeat(2000))))
                        .build());
            }
            ends.add((int) Files.size(segment));
        }
        Files.write(segment, new byte[1000], StandardOpenOption.APPEND);
    }

    private void zero(int from, int to) throws IOException {
        byte[] bytes = Files.readAllBytes(segment);
        Arrays.fill(bytes, from, to, (byte) 0);
        Files.write(segment, bytes);
    }

    @Test
    void aWholeLogIsLeftAlone() throws IOException {
        TornWrites.repair(directory, -1);
        assertThat(segment).hasSize(ends.get(2) + 1000);
    }

    @ParameterizedTest
    @CsvSource({"0, 600", "50, 100", "100, 2015"})
    void aLastEntryThatLacksAnyPartIsDropped(int from, int to) throws IOException {
        zero(ends.get(1) + from, ends.get(1) + to);
        TornWrites.repair(directory, -1);
        assertThat(segment).hasSize(ends.get(1));
    }

    @Test
    void aWriteWhoseLaterSectorsSurvivedIsDroppedUnlessItHadBeenSynced() throws IOException {
        zero(2560, 3072);
        assertThatThrownBy(() -> TornWrites.repair(directory, 1))
                .hasMessageContaining("damaged at byte " + ends.get(0));
        TornWrites.repair(directory, 0);
        assertThat(segment).hasSize(ends.get(0));
    }

    @Test
    void damageBeforeAWholeEntryIsRefused() throws IOException {
        zero(ends.get(0) + 50, ends.get(0) + 51);
        assertThatThrownBy(() -> TornWrites.repair(directory, -1))
                .hasMessageContaining("damaged at byte " + ends.get(0));
    }
}

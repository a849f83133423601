package dev.nightjar.cli.bench;

import dev.nightjar.api.NightjarException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the CPU time and memory of a broker on this machine. */
record BrokerProcess(long pid) {
    long cpuNanos() {
        return ProcessHandle.of(pid)
                .flatMap(process -> process.info().totalCpuDuration())
                .orElseThrow(() -> new NightjarException("there is no process " + pid + " whose CPU time can be read"))
                .toNanos();
    }

    /** Returns the resident memory, which is available only on Linux. */
    Optional<Long> residentMebibytes() {
        try (Stream<String> lines = Files.lines(Path.of("/proc", Long.toString(pid), "status"))) {
            return lines.filter(line -> line.startsWith("VmRSS:"))
                    .map(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
                    .findFirst();
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}

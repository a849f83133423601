package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.cluster.internal.replica.ClusterVersion;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeModel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Upgrades three real nodes under load, to a build that differs from this one only in claiming the next version. */
class RollingUpgradeTest extends WithNodes {
    private static final int PRESENT = ClusterVersion.latest();

    /** Returns the JVM option that puts a rewritten {@link ClusterVersion} before the real one. */
    private String nextBuild() throws IOException {
        String file = ClusterVersion.class.getName().replace('.', '/') + ".class";
        try (InputStream in = ClassLoader.getSystemResourceAsStream(file)) {
            byte[] next = ClassFile.of()
                    .transformClass(
                            ClassFile.of().parse(in.readAllBytes()),
                            ClassTransform.transformingMethods(
                                    method -> method.methodName().equalsString("latest"), (method, part) -> {
                                        if (part instanceof CodeModel) {
                                            method.withCode(code -> code.loadConstant(PRESENT + 1)
                                                    .ireturn());
                                        } else {
                                            method.with(part);
                                        }
                                    }));
            Path target = directory.resolve("next").resolve(file);
            Files.createDirectories(target.getParent());
            Files.write(target, next);
        }
        return "-Djava.class.path=" + directory.resolve("next") + File.pathSeparator + NightjarCommand.CLASS_PATH;
    }

    private void assertVersion(int version, NodeProcess through) throws Exception {
        assertThat(nodes.administer(0, through, "status")).contains("The cluster runs at version " + version + ".");
    }

    @Test
    @Timeout(300)
    void theVersionRisesWithTheLastNodeAndAnOlderNodeThenStaysOut() throws Exception {
        List<NodeProcess> all = nodes.named("a", "b", "c");
        NodeProcess last = all.getLast();
        String next = nextBuild();
        String[] flags = {"--snapshot-bytes", "2MB"};
        Nodes.start(all, flags);
        var audited = new AuditedClients(new Random(1));
        try (var driver =
                new FailoverDriver(audited, all.stream().map(node -> node.port).toList(), 1)) {
            driver.awaitCalm();
            driver.publishing = true;
            for (NodeProcess node : all) {
                driver.awaitAcknowledgements();
                if (node == last) {
                    last.awaitLog("a: %d, b: %<d, c: %d".formatted(PRESENT + 1, PRESENT));
                    assertVersion(PRESENT, last);
                }
                node.terminate();
                node.jvmOptions.add(next);
                node.start(all, flags);
                node.awaitReady();
            }
            assertVersion(PRESENT + 1, last);

            last.terminate();
            last.jvmOptions.remove(next);
            assertStaysOut(last, all);
            last.wipe();
            assertStaysOut(last, all);
            driver.awaitAcknowledgements();
            driver.publishing = false;
            driver.awaitCalm();
        }
        audited.audit(all.getFirst().port);
    }

    private static void assertStaysOut(NodeProcess old, List<NodeProcess> peers) throws Exception {
        old.start(peers);
        assertThat(old.child.status()).isOne();
        old.awaitLog("the cluster runs at version " + (PRESENT + 1) + ", and this release is too old for it");
    }
}

package dev.nightjar.server.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;

/** A certificate authority in a directory, run by the real openssl. */
public final class TestAuthority {
    private final Path directory;

    public TestAuthority(Path directory) throws Exception {
        this.directory = directory;
        Files.writeString(
                directory.resolve("ca.cnf"),
                "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=1\n");
        Files.writeString(directory.resolve("index"), "");
        openssl(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ca.key -out ca.crt -subj /CN=authority");
    }

    /** Makes NAME.key with an openssl command, and NAME.crt for it. */
    public void issue(String name, String keyCommand, String hostName) throws Exception {
        openssl(keyCommand.replace("KEY", name + ".key"));
        openssl(
                "req -x509 -new -key %1$s.key -passin pass:sesame -CA ca.crt -CAkey ca.key -out %1$s.crt -subj /O=audited/CN=%1$s -addext basicConstraints=CA:false -addext subjectAltName=%2$s"
                        .formatted(name, hostName));
    }

    public void issue(String name) throws Exception {
        issue(name, "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out KEY", "IP:127.0.0.1");
    }

    /** Writes crl.pem, after revoking some more. */
    public void revoke(String... names) throws Exception {
        for (String name : names) {
            openssl("ca -config ca.cnf -cert ca.crt -keyfile ca.key -revoke " + name + ".crt");
        }
        openssl("ca -config ca.cnf -cert ca.crt -keyfile ca.key -gencrl -out crl.pem");
    }

    public void openssl(String arguments) throws Exception {
        try (var run = ChildProcess.tool(directory, ("openssl " + arguments).split(" ", -1))) {
            assertThat(run.status())
                    .as("openssl %s: %s", arguments, run.errors())
                    .isZero();
        }
    }
}

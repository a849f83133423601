package dev.nightjar.server.identity;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Client;
import dev.nightjar.api.Login;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.server.tls.Certificates;
import dev.nightjar.server.tls.ClientTrust;
import dev.nightjar.util.CommonName;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One listener's authentication methods, each null if it is not configured. The first method for which a client sent
 * credentials decides, and no other is tried.
 *
 * @param trust null if the listener asks for no client certificates
 * @param certificateIdentity the part of a certificate that is the identity: common_name, subject or none
 */
public record ListenerAuthenticator(
        @Nullable Supplier<PasswordFile> passwords,
        boolean userDatabase,
        @Nullable JwtAuthenticator jwt,
        @Nullable HttpAuthenticator http,
        @Nullable Supplier<ClientTrust> trust,
        String certificateIdentity,
        boolean allowAnonymous)
        implements Authenticator {

    /** Tells whether the listener needs an authenticator at all. */
    public boolean isNeeded() {
        return identifies() || trust != null;
    }

    /** Tells whether any method establishes a client's identity. */
    public boolean identifies() {
        return checksSecrets() || !certificateIdentity.equals("none");
    }

    /** Tells whether a login can bring access rules of its own. */
    public boolean maySupplyRules() {
        return jwt != null || http != null;
    }

    private boolean checksSecrets() {
        return passwords != null || userDatabase || jwt != null || http != null;
    }

    @Override
    public boolean supports(String method) {
        return ((passwords != null || userDatabase) && method.equals(Scram.METHOD))
                || (jwt != null && JwtAuthenticator.METHODS.contains(method));
    }

    @Override
    public boolean stillAdmits(Client client) {
        return AuthResult.of(client).stillValid().getAsBoolean();
    }

    @Override
    public Verdict authenticate(Login login) throws InterruptedException {
        List<X509Certificate> chain = login.certificates();
        if (trust == null || chain.isEmpty()) {
            return identify(login);
        }
        BooleanSupplier trusted = () -> requireNonNull(trust).get().trusts(chain);
        return trusted.getAsBoolean()
                ? onlyWhile(trusted, identify(login))
                : new Verdict.Deny(
                        ReasonCode.NOT_AUTHORIZED,
                        "its certificate has been revoked or is no longer trusted",
                        LoginFailure.CERTIFICATE);
    }

    /** Makes an allowed client stay connected only while a condition holds. */
    private static Verdict onlyWhile(BooleanSupplier condition, Verdict verdict) {
        if (verdict instanceof Verdict.Challenge challenge) {
            return Verdict.challenge(
                    challenge.data(),
                    answer -> onlyWhile(condition, challenge.next().answer(answer)));
        }
        return verdict instanceof Verdict.Allow allow
                ? allow.attach(
                        (allow.attachment() instanceof AuthResult result ? result : AuthResult.PLAIN).and(condition))
                : verdict;
    }

    private Verdict identify(Login login) throws InterruptedException {
        if (Scram.METHOD.equals(login.method())) {
            return Scram.begin(
                    Objects.requireNonNullElse(login.data(), new byte[0]),
                    user -> inFile(user).or(() -> login.users().hashOf(user)),
                    // The broker itself disconnects a user of its database whose password changes.
                    (user, hash) -> login.users().hashOf(user).equals(Optional.of(hash))
                            ? Verdict.allowAs(user)
                            : admit(user, hash));
        }
        boolean hasCertificate = !login.certificates().isEmpty();
        if (hasCertificate && login.method() == null && !certificateIdentity.equals("none")) {
            String name = certificateIdentity.equals("subject")
                    ? Certificates.subject(login.certificates())
                    : CommonName.of(login.certificates());
            return name == null
                    ? new Verdict.Deny(
                            ReasonCode.NOT_AUTHORIZED, "its certificate has no common name", LoginFailure.CERTIFICATE)
                    : Verdict.allowAs(name);
        }
        Optional<String> token = jwt == null ? Optional.empty() : jwt.find(login);
        if (jwt != null && token.isPresent()) {
            return jwt.check(token.get(), login);
        }
        // Many devices send empty fields instead of none. Only the HTTP service can check a password without a user.
        boolean noCredentials = (login.username() == null || login.username().isEmpty())
                && (login.password() == null
                        || login.password().length == 0
                        || (http == null && login.username() != null));
        if (checksSecrets() ? allowAnonymous && noCredentials : allowAnonymous || hasCertificate) {
            return Verdict.allowAnonymously();
        }
        return byPassword(login);
    }

    private Verdict byPassword(Login login) throws InterruptedException {
        byte[] password = Objects.requireNonNullElse(login.password(), new byte[0]);
        String user = login.username();
        Optional<PasswordHash> hash = user == null ? Optional.empty() : inFile(user);
        if (hash.isPresent()) {
            return hash.get().matches(password) && login.password() != null
                    ? admit(requireNonNull(user), hash.get())
                    : Verdict.deny(LoginFailure.WRONG_PASSWORD);
        }
        if (http != null && (user == null || login.users().hashOf(user).isEmpty())) {
            return http.check(login);
        }
        if (passwords != null && user != null && !userDatabase) {
            passwords.get().checkDummy();
        }
        return login.users().verify(login.username(), login.password());
    }

    private Optional<PasswordHash> inFile(String user) {
        return Optional.ofNullable(passwords).map(file -> file.get().hashes().get(user));
    }

    private Verdict.Allow admit(String user, PasswordHash hash) {
        return new AuthResult(() -> inFile(user).equals(Optional.of(hash)), null).allow(user);
    }
}

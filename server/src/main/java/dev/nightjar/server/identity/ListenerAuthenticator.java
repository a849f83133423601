package dev.nightjar.server.identity;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Client;
import dev.nightjar.api.Login;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.util.FileReloader;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.tls.Certificates;
import dev.nightjar.server.tls.ClientTrust;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One listener's ways of logging in. What the client brings picks the way, and that way's answer is final. */
public final class ListenerAuthenticator implements Authenticator {
    private final @Nullable Supplier<PasswordFile> passwords;
    private final @Nullable JwtAuthenticator tokens;
    private final @Nullable HttpAuthenticator callback;
    private final @Nullable Supplier<ClientTrust> trust;
    private final String certificateIdentity;
    private final boolean allowAnonymous;

    /** Takes the trust in client certificates if the listener asks for any. */
    public ListenerAuthenticator(Section listener, FileReloader reloader, @Nullable Supplier<ClientTrust> trust) {
        this.trust = trust;
        passwords = listener.map(
                        Keys.PASSWORD_FILE, file -> reloader.watchShared(PasswordFile.class, file, PasswordFile::new))
                .orElse(null);
        tokens = Stream.of(Keys.JWT_SECRET, Keys.JWT_PUBLIC_KEY, Keys.JWT_JWKS_URL)
                        .anyMatch(listener::has)
                ? new JwtAuthenticator(listener, reloader)
                : null;
        callback = listener.has(Keys.AUTH_URL) ? new HttpAuthenticator(listener) : null;
        certificateIdentity = trust == null ? "none" : listener.get(Keys.CERTIFICATE_IDENTITY);
        allowAnonymous = listener.find(Keys.ALLOW_ANONYMOUS).orElse(false);
        if (!identifies() && listener.has(Keys.ALLOW_ANONYMOUS) && !allowAnonymous) {
            throw listener.error(
                    Keys.ALLOW_ANONYMOUS, "is false, but there is no way to log in, so nobody could connect");
        }
        if (tokens == null && (listener.has(Keys.JWT_ISSUER) || listener.has(Keys.JWT_AUDIENCE)) && !identifies()) {
            throw listener.error("has settings for tokens, but no key to check them with");
        }
    }

    /** Tells whether there is anything to check. */
    public boolean isNeeded() {
        return identifies() || trust != null;
    }

    /** Tells whether there is a way to find out who a client is. */
    public boolean identifies() {
        return checksSecrets() || !certificateIdentity.equals("none");
    }

    boolean maySupplyRules() {
        return tokens != null || callback != null;
    }

    private boolean checksSecrets() {
        return passwords != null || tokens != null || callback != null;
    }

    @Override
    public boolean supports(String method) {
        return (passwords != null && method.equals(Scram.METHOD))
                || (tokens != null && JwtAuthenticator.METHODS.contains(method));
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
                        ReasonCode.NOT_AUTHORIZED, "its certificate has been revoked or is no longer trusted");
    }

    /** Makes a verdict last only while a condition holds. */
    private static Verdict onlyWhile(BooleanSupplier condition, Verdict verdict) {
        if (verdict instanceof Verdict.Challenge challenge) {
            return Verdict.challenge(
                    challenge.data(),
                    answer -> onlyWhile(condition, challenge.next().answer(answer)));
        }
        return verdict instanceof Verdict.Allow allow
                ? allow.attach((allow.attachment() instanceof AuthResult result ? result : AuthResult.PLAIN).and(condition))
                : verdict;
    }

    private Verdict identify(Login login) throws InterruptedException {
        if (Scram.METHOD.equals(login.method())) {
            return Scram.begin(
                    Objects.requireNonNullElse(login.data(), new byte[0]),
                    requireNonNull(passwords).get(),
                    this::admit);
        }
        boolean hasCertificate = !login.certificates().isEmpty();
        if (hasCertificate && login.method() == null && !certificateIdentity.equals("none")) {
            String name = certificateIdentity.equals("subject")
                    ? Certificates.subject(login.certificates())
                    : Certificates.commonName(login.certificates());
            return name == null
                    ? new Verdict.Deny(ReasonCode.NOT_AUTHORIZED, "its certificate has no common name")
                    : Verdict.allowAs(name);
        }
        Optional<String> token = tokens == null ? Optional.empty() : tokens.find(login);
        if (tokens != null && token.isPresent()) {
            return tokens.check(token.get(), login);
        }
        // Many devices send empty fields for those that were not filled in. A lone password means something only to a
        // callback.
        boolean noCredentials = (login.username() == null || login.username().isEmpty())
                && (login.password() == null
                        || login.password().length == 0
                        || (callback == null && login.username() != null));
        if (checksSecrets() ? allowAnonymous && noCredentials : allowAnonymous || hasCertificate) {
            return Verdict.allowAnonymously();
        }
        return byPassword(login);
    }

    private Verdict byPassword(Login login) throws InterruptedException {
        byte[] password = Objects.requireNonNullElse(login.password(), new byte[0]);
        PasswordHash hash = passwords == null || login.username() == null
                ? null
                : passwords.get().hashOf(login.username());
        if (hash != null) {
            return hash.matches(password) && login.password() != null
                    ? admit(requireNonNull(login.username()), hash)
                    : Verdict.deny();
        }
        if (callback != null) {
            return callback.check(login);
        }
        if (passwords != null && login.username() != null) {
            passwords.get().checkDummy(password);
        }
        return Verdict.deny();
    }

    private Verdict.Allow admit(String user, PasswordHash hash) {
        return new AuthResult(() -> hash.isSameAs(requireNonNull(passwords).get().hashOf(user)), null).allow(user);
    }
}

package dev.nightjar.server.config;

import dev.nightjar.Listener;
import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.server.identity.AclFile;
import dev.nightjar.server.identity.HttpAuthenticator;
import dev.nightjar.server.identity.JwtAuthenticator;
import dev.nightjar.server.identity.JwtKeySources;
import dev.nightjar.server.identity.JwtKeys;
import dev.nightjar.server.identity.ListenerAuthenticator;
import dev.nightjar.server.identity.ListenerPolicy;
import dev.nightjar.server.identity.PasswordFile;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.server.tls.ClientTrust;
import dev.nightjar.server.util.FileReloader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a listener's settings into its authenticator and its access policy. */
final class IdentityReader {
    private static final Logger LOG = LoggerFactory.getLogger(IdentityReader.class);

    private IdentityReader() {}

    /** {@code trust} is null if the listener asks for no client certificates. */
    static void addTo(Listener listener, Section section, FileReloader files, @Nullable Supplier<ClientTrust> trust) {
        boolean allowAnonymous = section.find(Keys.ALLOW_ANONYMOUS).orElse(false);
        boolean userDatabase = section.get(Keys.USER_DATABASE);
        var passwords =
                section.map(Keys.PASSWORD_FILE, file -> files.watchShared(PasswordFile.class, file, PasswordFile::new));
        String identity = trust == null ? "none" : section.get(Keys.CERTIFICATE_IDENTITY);
        var authenticator = new ListenerAuthenticator(
                passwords.orElse(null),
                userDatabase,
                jwt(section, files),
                http(section),
                trust,
                identity,
                allowAnonymous);
        if (!authenticator.identifies() && section.has(Keys.ALLOW_ANONYMOUS) && !allowAnonymous) {
            throw section.error(
                    Keys.ALLOW_ANONYMOUS, "is false, but there is no way to log in, so nobody could connect");
        }
        if (!authenticator.identifies() && (section.has(Keys.JWT_ISSUER) || section.has(Keys.JWT_AUDIENCE))) {
            throw section.error("has settings for tokens, but no key to check them with");
        }
        if (allowAnonymous) {
            listener.allowAnonymous();
        }
        if (userDatabase) {
            listener.userDatabase();
        }
        listener.clientIdBinding(
                ClientIdBinding.valueOf(section.get(Keys.CLIENT_ID_BINDING).toUpperCase(Locale.ROOT)));
        if (authenticator.isNeeded()) {
            listener.authenticator(authenticator);
        }
        var acl = section.map(Keys.ACL_FILE, file -> files.watchShared(AclFile.class, file, AclFile::new));
        if (acl.isPresent() || userDatabase || authenticator.maySupplyRules()) {
            listener.policy(new ListenerPolicy(acl.orElse(null), authenticator.identifies(), userDatabase));
        }
        if (acl.isPresent() && !authenticator.identifies()) {
            long port = section.get(Keys.LISTENER_PORT);
            LOG.warn("Port {} has an ACL file but no way to log in, so clients choose their own user names", port);
        }
    }

    private static @Nullable JwtAuthenticator jwt(Section section, FileReloader files) {
        if (Stream.of(Keys.JWT_SECRET, Keys.JWT_PUBLIC_KEY, Keys.JWT_JWKS_URL).noneMatch(section::has)) {
            return null;
        }
        var keys = new ArrayList<Supplier<JwtKeys>>();
        section.map(Keys.JWT_SECRET, JwtKeySources::secret).ifPresent(secret -> keys.add(() -> secret));
        section.map(Keys.JWT_PUBLIC_KEY, file -> keys.add(files.watchShared(JwtKeys.class, file, JwtKeySources::file)));
        section.map(Keys.JWT_JWKS_URL, url -> JwtKeySources.fetched(url, JwtKeySources.DEFAULT_LIFETIME))
                .ifPresent(remote -> keys.add(() -> remote));
        List<String> parameters = section.get(Keys.JWT_QUERY_PARAMETERS);
        return new JwtAuthenticator(
                keys, parameters, section.orNull(Keys.JWT_ISSUER), section.orNull(Keys.JWT_AUDIENCE));
    }

    private static @Nullable HttpAuthenticator http(Section section) {
        if (!section.has(Keys.AUTH_URL)) {
            return null;
        }
        String url = section.require(Keys.AUTH_URL, HttpEndpoint::checkUrl);
        var headers = section.map(Keys.AUTH_HEADERS, IdentityReader::headers).orElse(Map.of());
        var timeout = Duration.ofSeconds(section.inRange(Keys.AUTH_TIMEOUT_SECONDS, 1, 3600));
        return new HttpAuthenticator(new HttpEndpoint(url, headers, ClientTls.lazy(null)), timeout);
    }

    private static Map<String, String> headers(List<String> lines) {
        var headers = new LinkedHashMap<String, String>();
        for (String line : lines) {
            String[] parts = line.split("\\s*:\\s*", 2);
            if (parts.length < 2) {
                throw new IllegalArgumentException("each header must be \"Name: value\"");
            }
            headers.merge(parts[0], parts[1], (first, second) -> first + ", " + second);
        }
        return HttpEndpoint.checkHeaders(headers);
    }
}

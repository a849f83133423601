package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.util.JSONObjectUtils;
import dev.nightjar.api.Login;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Section;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.server.tls.Certificates;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.text.ParseException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks an HTTP service about a login. Anything but a clear yes is a no. */
final class HttpAuthenticator {
    private static final Logger LOG = LoggerFactory.getLogger(HttpAuthenticator.class);
    private static final int MAX_ANSWER_BYTES = 1 << 20;

    private final HttpEndpoint endpoint;
    private final Duration timeout;

    HttpAuthenticator(Section listener) {
        endpoint = listener.map(Keys.AUTH_URL, HttpEndpoint::new).orElseThrow();
        timeout = Duration.ofSeconds(listener.inRange(Keys.AUTH_TIMEOUT_SECONDS, 1, 3600));
        for (String header : listener.find(Keys.AUTH_HEADERS).orElse(List.of())) {
            int colon = header.indexOf(':');
            if (colon < 0
                    || !endpoint.addHeader(
                            header.substring(0, colon).strip(),
                            header.substring(colon + 1).strip())) {
                throw listener.error(
                        Keys.AUTH_HEADERS, "must each be \"Name: value\", with a name that a request may set");
            }
        }
    }

    Verdict check(Login login) {
        try {
            HttpEndpoint.Response response = endpoint.post(
                    "",
                    Map.of("Content-Type", "application/json"),
                    describe(login).getBytes(UTF_8),
                    MAX_ANSWER_BYTES + 1,
                    timeout);
            return response.body().length > MAX_ANSWER_BYTES
                    ? failed("its answer has more than 1 MiB")
                    : toVerdict(response.status(), new String(response.body(), UTF_8), login);
        } catch (IOException e) {
            return failed(String.valueOf(e.getMessage()));
        } catch (ParseException | IllegalArgumentException | DateTimeException e) {
            return failed("its answer is not valid: " + Text.quote(String.valueOf(e.getMessage())));
        }
    }

    private static String describe(Login login) {
        var fields = new LinkedHashMap<String, @Nullable Object>();
        fields.put("clientid", login.clientId());
        fields.put("username", login.username());
        fields.put("password", login.password() == null ? null : new String(login.password(), UTF_8));
        fields.put("peerhost", ((InetSocketAddress) login.address()).getHostString());
        fields.put("cert_subject", Certificates.subject(login.certificates()));
        fields.put("cert_common_name", Certificates.commonName(login.certificates()));
        fields.put("query", login.query());
        return JSONObjectUtils.toJSONString(fields);
    }

    private static Verdict toVerdict(int status, String body, Login login) throws ParseException {
        if (status != 200 && status != 204) {
            return status == 401 || status == 403 ? Verdict.deny() : failed("it answered with status " + status);
        }
        Map<String, Object> answer = status == 204 ? Map.of("result", "allow") : JSONObjectUtils.parse(body);
        if (!"allow".equals(answer.get("result"))) {
            return Verdict.deny();
        }
        Instant expiry = answer.get("expire_at") == null
                ? null
                : Instant.ofEpochSecond(JSONObjectUtils.getLong(answer, "expire_at"));
        if (expiry != null && !expiry.isAfter(Instant.now())) {
            return new Verdict.Deny(ReasonCode.BAD_USER_NAME_OR_PASSWORD, "the credentials have expired");
        }
        return new AuthResult(() -> true, AclClaims.rules(answer, login, login.username()))
                .allowAuthenticated(login.username())
                .withAttributes(AclClaims.attributes(answer))
                .until(expiry);
    }

    private static Verdict failed(String how) {
        LOG.warn("The authentication service failed: {}", how);
        return Verdict.deny();
    }
}

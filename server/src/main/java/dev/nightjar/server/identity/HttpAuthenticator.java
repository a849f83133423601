package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.nightjar.api.Login;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.server.tls.Certificates;
import dev.nightjar.util.CommonName;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks an HTTP service whether a client may log in. Any error or unexpected response denies the login. */
public record HttpAuthenticator(HttpEndpoint endpoint, Duration timeout) {
    private static final Logger LOG = LoggerFactory.getLogger(HttpAuthenticator.class);
    private static final int MAX_RESPONSE_BYTES = 1 << 20;

    private static final ObjectMapper JSON = new ObjectMapper()
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(
                    DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
                    DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY);

    record Request(
            String clientid,
            @Nullable String username,
            @Nullable String password,
            String peerhost,
            @Nullable String certSubject,
            @Nullable String certCommonName,
            Map<String, List<String>> query) {}

    Verdict check(Login login) {
        try {
            byte[] body = JSON.writeValueAsBytes(describe(login));
            HttpEndpoint.Response response = endpoint.post(
                    "", Map.of("Content-Type", "application/json"), body, MAX_RESPONSE_BYTES + 1, timeout);
            return response.body().length > MAX_RESPONSE_BYTES
                    ? failed("its response has more than 1 MiB")
                    : toVerdict(response.status(), response.body(), login);
        } catch (JacksonException | IllegalArgumentException | DateTimeException e) {
            return failed("its response is not valid: " + Text.quote(String.valueOf(e.getMessage())));
        } catch (IOException e) {
            return failed(String.valueOf(e.getMessage()));
        }
    }

    private static Request describe(Login login) {
        return new Request(
                login.clientIdAs(login.username()),
                login.username(),
                login.password() == null ? null : new String(login.password(), UTF_8),
                ((InetSocketAddress) login.address()).getHostString(),
                Certificates.subject(login.certificates()),
                CommonName.of(login.certificates()),
                login.query());
    }

    private static Verdict toVerdict(int status, byte[] body, Login login) throws IOException {
        if (status != 200 && status != 204) {
            return status == 401 || status == 403
                    ? Verdict.deny(LoginFailure.SERVICE_REFUSED)
                    : failed("it answered with status " + status);
        }
        JsonNode answer = status == 204 ? JSON.createObjectNode().put("result", "allow") : JSON.readTree(body);
        if (!answer.isObject()
                || (answer.hasNonNull("expire_at") && !answer.get("expire_at").isNumber())) {
            return failed("its response must be a JSON object, in which expire_at is a number");
        }
        if (!answer.path("result").asText().equals("allow")) {
            return Verdict.deny(LoginFailure.SERVICE_REFUSED);
        }
        Map<String, Object> claims = JSON.convertValue(answer, new TypeReference<>() {});
        Instant expiry =
                claims.get("expire_at") instanceof Number time ? Instant.ofEpochSecond(time.longValue()) : null;
        if (expiry != null && !expiry.isAfter(Instant.now())) {
            return new Verdict.Deny(
                    ReasonCode.BAD_USER_NAME_OR_PASSWORD, "the credentials have expired", LoginFailure.SERVICE_REFUSED);
        }
        return new AuthResult(() -> true, AclClaims.rules(claims, login, login.username()))
                .allowAuthenticated(login.username())
                .withAttributes(AclClaims.attributes(claims))
                .until(expiry);
    }

    private static Verdict failed(String how) {
        LOG.warn("The authentication service failed: {}", how);
        return Verdict.deny(LoginFailure.SERVICE_FAILED);
    }
}

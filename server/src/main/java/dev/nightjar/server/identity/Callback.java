package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.util.JSONObjectUtils;
import dev.nightjar.api.Login;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.plumbing.Encodings;
import dev.nightjar.wire.Text;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.text.ParseException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks an HTTP service about a login. Anything but a clear yes is a no. */
final class Callback {
    private static final Logger LOG = LoggerFactory.getLogger(Callback.class);
    private static final int LARGEST_ANSWER_BYTES = 1 << 20;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final HttpRequest.Builder request;
    private final long timeoutSeconds;

    Callback(Section listener) {
        request = listener.use(Keys.AUTH_URL, url -> HttpRequest.newBuilder(Encodings.httpAddress(url)))
                .orElseThrow()
                .header("Content-Type", "application/json");
        timeoutSeconds = listener.get(Keys.AUTH_TIMEOUT_SECONDS);
        for (String header : listener.find(Keys.AUTH_HEADERS).orElse(List.of())) {
            try {
                request.header(
                        header.substring(0, Math.max(0, header.indexOf(':'))).strip(),
                        header.substring(header.indexOf(':') + 1).strip());
            } catch (IllegalArgumentException e) {
                throw listener.mistake(
                        Keys.AUTH_HEADERS, "must each be \"Name: value\", with a name that a request may set");
            }
        }
    }

    Verdict check(Login login) throws InterruptedException {
        var body = new ByteArrayOutputStream();
        CompletableFuture<HttpResponse<Void>> call = http.sendAsync(
                request.copy()
                        .POST(HttpRequest.BodyPublishers.ofString(describe(login)))
                        .build(),
                HttpResponse.BodyHandlers.ofByteArrayConsumer(
                        part -> part.filter(bytes -> body.size() <= LARGEST_ANSWER_BYTES)
                                .ifPresent(body::writeBytes)));
        try {
            int status = call.get(timeoutSeconds, TimeUnit.SECONDS).statusCode();
            return body.size() > LARGEST_ANSWER_BYTES
                    ? failed("gave an answer of more than 1 MiB")
                    : judge(status, body.toString(UTF_8), login);
        } catch (TimeoutException e) {
            return failed("gave no answer within " + timeoutSeconds + " s");
        } catch (ExecutionException e) {
            return failed("could not be reached: " + e.getCause());
        } catch (ParseException | IllegalArgumentException | DateTimeException e) {
            return failed("gave an answer that is not valid: " + Text.quote(String.valueOf(e.getMessage())));
        } finally {
            call.cancel(true);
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

    private static Verdict judge(int status, String body, Login login) throws ParseException {
        if (status != 200 && status != 204) {
            return status == 401 || status == 403 ? Verdict.deny() : failed("answered with status " + status);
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
        return new Proof(() -> true, Claims.rules(answer, login, login.username()))
                .admitProven(login.username())
                .withAttributes(Claims.attributes(answer))
                .until(expiry);
    }

    private static Verdict failed(String how) {
        LOG.warn("The authentication service {}", how);
        return Verdict.deny();
    }
}

package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Authenticates and authorizes HTTP requests, by API key or by a token from a login. */
public final class ApiAuth {
    private static final String BASIC = "Basic ";
    private static final String BEARER = "Bearer ";

    private final Supplier<ApiKeys> keys;
    private final LoginTokens tokens = new LoginTokens(Duration.ofHours(12));
    private final LoginTokens oneTimeCodes = new LoginTokens(Duration.ofHours(1));

    public ApiAuth(Supplier<ApiKeys> keys) {
        this.keys = keys;
    }

    /** Returns the caller's key, or throws. */
    ApiKeys.Key authorize(HttpServerRequest request, Operation operation) {
        rejectCrossSite(request);
        ApiKeys.Key key = keyOf(Objects.requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), ""));
        if (key == null) {
            throw wrongKey();
        }
        if (!operation.permission().isGrantedTo(key.role())) {
            throw new ApiError(
                    403, "UNAUTHORIZED_ROLE", "the role " + key.role().word() + " may not do this");
        }
        if (operation.permission() != Permission.ANY_KEY && !key.covers(operation.path())) {
            throw new ApiError(403, "UNAUTHORIZED_ROLE", "the key's scopes do not cover this");
        }
        return key;
    }

    /** Returns a code that logs in once as the first administrator, if there is one. */
    public Optional<String> oneTimeCode() {
        return keys.get().firstAdministrator().map(oneTimeCodes::issue);
    }

    public ApiKeys.Key redeem(String code) {
        return oneTimeCodes
                .revoke(code)
                .filter(keys.get()::contains)
                .orElseThrow(() -> new ApiError(401, "BAD_API_KEY_OR_SECRET", "this link has been used or is too old"));
    }

    /** Finds the key for what someone pasted: a secret, {@code key:secret}, or a whole line of the file. */
    public ApiKeys.Key keyFor(String pasted) {
        String token = pasted.strip().replaceFirst("(:.*):(administrator|publisher|viewer)(:.*)?$", "$1");
        return Optional.ofNullable(keys.get().withToken(token.getBytes(UTF_8))).orElseThrow(ApiAuth::wrongKey);
    }

    /** Returns a Bearer token for a key. It stops working if the key is changed or removed. */
    public String login(ApiKeys.Key key) {
        return tokens.issue(key);
    }

    public void logout(String authorization) {
        tokens.revoke(authorization.substring(authorization.lastIndexOf(' ') + 1));
    }

    private static ApiError wrongKey() {
        return new ApiError(401, "BAD_API_KEY_OR_SECRET", "the API key or its secret is wrong");
    }

    /** A browser that remembers a Basic login would send it along for any site's form. */
    private static void rejectCrossSite(HttpServerRequest request) {
        String site = request.getHeader("Sec-Fetch-Site");
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        if (site != null
                ? !site.equals("same-origin") && !site.equals("none")
                : origin != null && !origin.endsWith("://" + request.getHeader(HttpHeaders.HOST))) {
            throw new ApiError(403, "CROSS_SITE_REQUEST", "pages of other sites may not call this API");
        }
    }

    private ApiKeys.@Nullable Key keyOf(String header) {
        if (header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            String token = header.substring(BEARER.length()).strip();
            ApiKeys.Key key = keys.get().withToken(token.getBytes(StandardCharsets.ISO_8859_1));
            return key != null
                    ? key
                    : tokens.find(token).filter(keys.get()::contains).orElse(null);
        }
        if (!header.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            throw badHeader("is missing; send an API key and its secret as Basic");
        }
        try {
            return keys.get()
                    .withPair(Base64.getDecoder()
                            .decode(header.substring(BASIC.length()).strip()));
        } catch (IllegalArgumentException e) {
            throw badHeader("is not valid base64");
        }
    }

    private static ApiError badHeader(String why) {
        return new ApiError(401, "AUTHORIZATION_HEADER_ERROR", "the Authorization header " + why);
    }
}

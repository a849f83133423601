package dev.nightjar.server.http;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides whether a request may reach its endpoint. */
public final class Guard {
    private static final String BASIC = "Basic ";
    private static final String BEARER = "Bearer ";

    private final Supplier<ApiKeys> keys;

    public Guard(Supplier<ApiKeys> keys) {
        this.keys = keys;
    }

    /** Returns the caller's key, or throws. */
    ApiKeys.Key admit(HttpServerRequest request, Need need) {
        refuseOtherSites(request);
        ApiKeys.Key key = keyOf(Objects.requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), ""));
        if (key == null) {
            throw new Problem(401, "BAD_API_KEY_OR_SECRET", "the API key or its secret is wrong");
        }
        if (!need.isMetBy(key.role())) {
            throw new Problem(403, "UNAUTHORIZED_ROLE", "the role " + key.role().word() + " may not do this");
        }
        return key;
    }

    public boolean stillAdmits(ApiKeys.Key key) {
        return keys.get().holds(key);
    }

    /** A browser that remembers a Basic login would send it along for any site's form. */
    private static void refuseOtherSites(HttpServerRequest request) {
        String site = request.getHeader("Sec-Fetch-Site");
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        if (site != null
                ? !site.equals("same-origin") && !site.equals("none")
                : origin != null && !origin.endsWith("://" + request.getHeader(HttpHeaders.HOST))) {
            throw new Problem(403, "CROSS_SITE_REQUEST", "pages of other sites may not call this API");
        }
    }

    private ApiKeys.@Nullable Key keyOf(String header) {
        if (header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            String token = header.substring(BEARER.length()).strip();
            return keys.get().withToken(token.getBytes(StandardCharsets.ISO_8859_1));
        }
        if (!header.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            throw unusable("is missing; send an API key and its secret as Basic");
        }
        try {
            return keys.get()
                    .withPair(Base64.getDecoder()
                            .decode(header.substring(BASIC.length()).strip()));
        } catch (IllegalArgumentException e) {
            throw unusable("is not valid base64");
        }
    }

    private static Problem unusable(String why) {
        return new Problem(401, "AUTHORIZATION_HEADER_ERROR", "the Authorization header " + why);
    }
}

package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.crypto.factories.DefaultJWSVerifierFactory;
import com.nimbusds.jose.jwk.source.JWKSetUnavailableException;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.JWTParser;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.BadJWTException;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import dev.nightjar.api.Login;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.util.Text;
import java.security.Key;
import java.text.ParseException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/** Authenticates clients by JSON Web Token. */
public final class JwtAuthenticator {
    /** The MQTT 5 Authentication Methods with which a client can send a token, and later renew it. */
    static final Set<String> METHODS = Set.of("JWT", "OAUTH2-JWT", "CUSTOM-JWT");

    private static final Verdict.Deny BAD_TOKEN =
            new Verdict.Deny(ReasonCode.NOT_AUTHORIZED, "the token or its signature is not valid", LoginFailure.TOKEN);

    private final List<Supplier<JwtKeys>> keys;
    private final List<String> queryParameters;
    private final DefaultJWTClaimsVerifier<?> verifier;

    /** Tokens must name the issuer and the audience, unless these are null. */
    public JwtAuthenticator(
            List<Supplier<JwtKeys>> keys, List<String> parameters, @Nullable String issuer, @Nullable String audience) {
        this.keys = keys;
        queryParameters = parameters;
        var required = new JWTClaimsSet.Builder();
        Optional.ofNullable(issuer).ifPresent(required::issuer);
        verifier = new DefaultJWTClaimsVerifier<>(audience, required.build(), null);
        verifier.setMaxClockSkew(5);
    }

    /** Finds the token in the AUTH data, the URL or the password. */
    Optional<String> find(Login login) {
        if (login.method() != null) {
            return Optional.of(new String(Objects.requireNonNullElse(login.data(), new byte[0]), UTF_8));
        }
        return queryParameters.stream()
                .flatMap(name -> login.query().getOrDefault(name, List.of()).stream())
                .filter(token -> !token.isEmpty())
                .findFirst()
                .or(() -> Optional.ofNullable(login.password())
                        .map(bytes -> new String(bytes, UTF_8))
                        .filter(JwtAuthenticator::isToken));
    }

    private static boolean isToken(String password) {
        try {
            JWTParser.parse(password);
            return true;
        } catch (ParseException e) {
            return false;
        }
    }

    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    Verdict check(String token, Login login) {
        try {
            SignedJWT jwt = SignedJWT.parse(token);
            var problems = new ArrayList<String>();
            for (Supplier<JwtKeys> source : keys) {
                JwtKeys used = source.get();
                if (isSignedBy(jwt, used, problems::add)) {
                    return admit(
                            jwt.getJWTClaimsSet(),
                            login,
                            () -> source.get() == used || isStillSigned(token, source.get()));
                }
            }
            return problems.isEmpty()
                    ? BAD_TOKEN
                    : new Verdict.Deny(
                            ReasonCode.NOT_AUTHORIZED,
                            "the token cannot be verified: " + problems.getFirst(),
                            LoginFailure.TOKEN);
        } catch (ParseException e) {
            return BAD_TOKEN;
        }
    }

    private static boolean isStillSigned(String token, JwtKeys current) {
        try {
            return isSignedBy(SignedJWT.parse(token), current, onProblem -> {});
        } catch (ParseException e) {
            return false;
        }
    }

    /** If no key fits the token at all, it reports why, so that the log does not blame the signature. */
    private static boolean isSignedBy(SignedJWT jwt, JwtKeys source, Consumer<String> onProblem) {
        String algorithm = Text.quote(jwt.getHeader().getAlgorithm().getName());
        String why = "no key is for the algorithm " + algorithm
                + (jwt.getHeader().getKeyID() == null
                        ? ""
                        : " and has the id " + Text.quote(jwt.getHeader().getKeyID()));
        try {
            for (Key key : source.candidatesFor(jwt.getHeader())) {
                try {
                    if (jwt.verify(new DefaultJWSVerifierFactory().createJWSVerifier(jwt.getHeader(), key))) {
                        return true;
                    }
                    why = "";
                } catch (JOSEException e) {
                    boolean isShort = key instanceof SecretKey
                            && JWSAlgorithm.Family.HMAC_SHA.contains(
                                    jwt.getHeader().getAlgorithm());
                    why = isShort && !why.isEmpty()
                            ? "the secret is too short for " + algorithm
                                    + "; HS256 needs 32 bytes, HS384 48 and HS512 64"
                            : why;
                }
            }
        } catch (KeySourceException e) {
            why = e instanceof JWKSetUnavailableException
                    ? "the JWKS cannot be fetched"
                    : String.valueOf(e.getMessage());
        }
        if (!why.isEmpty()) {
            onProblem.accept(why);
        }
        return false;
    }

    private Verdict admit(JWTClaimsSet claims, Login login, BooleanSupplier stillValid) throws ParseException {
        try {
            verifier.verify(claims, null);
            Instant expiry = Optional.ofNullable(claims.getExpirationTime())
                    .map(Date::toInstant)
                    .orElse(null);
            if (expiry != null && !expiry.isAfter(Instant.now())) {
                throw new BadJWTException("Expired JWT"); // The allowance for skewed clocks is only for "not before".
            }
            // Anyone can choose the user name in CONNECT, so the identity comes only from the token.
            String name = claims.getSubject() != null ? claims.getSubject() : claims.getStringClaim("username");
            String clientId = claims.getStringClaim("clientid");
            if (clientId != null && !clientId.equals(login.clientIdAs(name))) {
                throw new BadJWTException("it is for another client id");
            }
            return new AuthResult(stillValid, AclClaims.rules(claims.getClaims(), login, name))
                    .allowAuthenticated(name)
                    .withAttributes(AclClaims.attributes(claims.getClaims()))
                    .until(expiry);
        } catch (BadJWTException | IllegalArgumentException e) {
            return new Verdict.Deny(
                    ReasonCode.BAD_USER_NAME_OR_PASSWORD,
                    "the token is refused: " + Text.quote(String.valueOf(e.getMessage())),
                    LoginFailure.TOKEN);
        }
    }
}

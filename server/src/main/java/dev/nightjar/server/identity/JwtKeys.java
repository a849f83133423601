package dev.nightjar.server.identity;

import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.KeySourceException;
import java.security.Key;
import java.util.List;

/** A source of keys that verify JWTs. Nimbus uses each key only with the algorithms of its type. */
@FunctionalInterface
public interface JwtKeys {

    /** Throws if there are no keys at all. */
    List<? extends Key> candidatesFor(JWSHeader header) throws KeySourceException;
}

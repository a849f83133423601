package dev.nightjar.connectors.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.util.HostAndPort;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** Strict decoders, which never guess at invalid input. */
public final class Encodings {
    private Encodings() {}

    public static Optional<String> utf8(byte[] bytes) {
        try {
            return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException e) {
            return Optional.empty();
        }
    }

    /** Line breaks are allowed, since the {@code base64} command writes them. */
    public static Optional<byte[]> base64(String text) {
        try {
            return Optional.of(Base64.getDecoder().decode(text.replace("\n", "").replace("\r", "")));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** Reads an http or https URL. The error never repeats it, since it may hold a secret. */
    public static URI httpUrl(String url) {
        try {
            var address = new URI(url);
            if (HostAndPort.of(address).isEmpty()
                    || !List.of("http", "https").contains(String.valueOf(address.getScheme()))) {
                throw new URISyntaxException(url, "it has another scheme, or no host");
            }
            return address;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("it must be a valid http:// or https:// URL: " + e.getReason());
        }
    }
}

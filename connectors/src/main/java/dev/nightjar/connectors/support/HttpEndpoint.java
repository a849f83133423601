package dev.nightjar.connectors.support;

import dev.nightjar.util.HostAndPort;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.ProxySelector;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.io.HttpClientConnectionManager;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.client5.http.ssl.HostnameVerificationPolicy;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.io.SocketConfig;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe HTTP client for one URL. The JDK's own client would reject a host name with an underscore.
 */
public final class HttpEndpoint implements AutoCloseable {
    private static final Pattern HEADER_NAME = Pattern.compile(
            "(?!(connection|content-length|expect|host|transfer-encoding|upgrade)$)[\\w!#$%&'*+.^`|~-]+",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern HEADER_VALUE = Pattern.compile("[\\t -~\\xA0-\\xFF]*");
    private static final int MAX_CONNECTIONS = 64;

    /** The server may have closed a connection that was idle for longer. */
    private static final TimeValue CHECK_AFTER = TimeValue.ofMilliseconds(250);

    /** A response, with its body cut to the size that the caller allowed. */
    public record Response(int status, HttpResponse head, byte[] body) {
        public Optional<String> header(String name) {
            return Optional.ofNullable(head.getFirstHeader(name)).map(Header::getValue);
        }
    }

    private final URI url;
    private final Map<String, String> commonHeaders;
    private final Supplier<SSLContext> tls;
    private @Nullable CloseableHttpClient client;

    /** Every request gets these headers. Throws {@link IllegalArgumentException} if they or the URL are not valid. */
    public HttpEndpoint(String url, Map<String, String> headers, Supplier<SSLContext> tls) {
        this.url = URI.create(checkUrl(url));
        commonHeaders = checkHeaders(headers);
        this.tls = tls;
    }

    public static String checkUrl(String url) {
        if (HostAndPort.hasUserInfo(Encodings.httpUrl(url))) {
            throw new IllegalArgumentException("it has a user name; put credentials in headers instead");
        }
        return url;
    }

    public static Map<String, String> checkHeaders(Map<String, String> headers) {
        headers.forEach((name, value) -> {
            if (!HEADER_NAME.matcher(name).matches()
                    || !HEADER_VALUE.matcher(value).matches()) {
                throw new IllegalArgumentException(
                        "the header " + Text.quote(name.split("[: ]", 2)[0]) + " is reserved or not valid");
            }
        });
        return headers;
    }

    /** Returns the URL without its path and query, which may be secret. */
    public String address() {
        return url.getScheme() + "://" + url.getRawAuthority();
    }

    /** Sends a GET and follows redirects. If it fails or times out, the message of the exception says why. */
    public Response get(String suffix, int maxBytes, Duration timeout) throws IOException {
        return send(new HttpGet(url + suffix), Map.of(), maxBytes, timeout);
    }

    /** Like {@link #get}, but sends a POST and follows no redirect. */
    public Response post(String suffix, Map<String, String> headers, byte[] body, int maxBytes, Duration timeout)
            throws IOException {
        return send("POST", suffix, headers, body, maxBytes, timeout);
    }

    /** Like {@link #post}, with another method. */
    public Response send(
            String method, String suffix, Map<String, String> headers, byte[] body, int maxBytes, Duration timeout)
            throws IOException {
        var request = new HttpUriRequestBase(method, suffix.isEmpty() ? url : URI.create(url + suffix));
        request.setEntity(new ByteArrayEntity(body, null));
        return send(request, headers, maxBytes, timeout);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
    private Response send(HttpUriRequestBase request, Map<String, String> headers, int maxBytes, Duration timeout)
            throws IOException {
        commonHeaders.forEach(request::addHeader);
        headers.forEach(request::setHeader);
        request.setConfig(RequestConfig.custom()
                .setRedirectsEnabled(request instanceof HttpGet)
                .setProtocolUpgradeEnabled(false)
                .setAuthenticationEnabled(false)
                .build());
        CompletableFuture<Boolean> late =
                new CompletableFuture<Boolean>().completeOnTimeout(true, timeout.toMillis(), TimeUnit.MILLISECONDS);
        late.thenAccept(isLate -> {
            if (isLate) {
                request.cancel();
            }
        });
        try (ClassicHttpResponse response = client().executeOpen(null, request, null)) {
            InputStream in = response.getEntity() == null
                    ? InputStream.nullInputStream()
                    : response.getEntity().getContent();
            byte[] body = in.readNBytes(maxBytes);
            if (body.length == maxBytes) {
                request.cancel(); // Closing would read all the rest.
            }
            return new Response(response.getCode(), response, body);
        } catch (IOException | IllegalStateException e) {
            boolean unreachable = e instanceof ConnectException || e instanceof UnknownHostException;
            String why =
                    unreachable ? "no connection could be made" : "the request failed: " + Text.quote(e.toString());
            throw new IOException(late.isDone() ? "it did not respond within " + timeout.toSeconds() + " s" : why, e);
        } finally {
            late.complete(false);
        }
    }

    /** The client is created on first use, because loading it would slow start-up. */
    private synchronized CloseableHttpClient client() {
        if (client == null) {
            client = HttpClients.custom()
                    .setConnectionManager(connectionPool())
                    .setProxySelector(ProxySelector.getDefault())
                    .addRequestInterceptorFirst((request, body, context) -> {
                        if (url.getScheme().equalsIgnoreCase("https")
                                && !"https".equalsIgnoreCase(request.getScheme())
                                && !request.getMethod().equals("CONNECT")) {
                            throw new IOException("it redirects from HTTPS to HTTP");
                        }
                    })
                    .setUserAgent("Nightjar")
                    .disableAutomaticRetries()
                    .disableCookieManagement()
                    .disableContentCompression()
                    .build();
        }
        return client;
    }

    /** Also aborts the requests in flight. */
    @Override
    public synchronized void close() {
        if (client != null) {
            client.close(CloseMode.IMMEDIATE);
        }
    }

    private HttpClientConnectionManager connectionPool() {
        var sockets = SocketConfig.custom().setSoTimeout(Timeout.INFINITE);
        var connections = ConnectionConfig.custom().setValidateAfterInactivity(CHECK_AFTER);
        var limits = Http1Config.custom().setMaxLineLength(32 << 10).setMaxHeaderCount(200);
        var factory = ManagedHttpClientConnectionFactory.builder().http1Config(limits.build());
        return PoolingHttpClientConnectionManagerBuilder.create()
                .setMaxConnPerRoute(MAX_CONNECTIONS)
                .setMaxConnTotal(MAX_CONNECTIONS)
                .setDefaultSocketConfig(sockets.build())
                .setDefaultConnectionConfig(connections.build())
                .setConnectionFactory(factory.build())
                .setTlsSocketStrategy(new DefaultClientTlsStrategy(tls.get(), HostnameVerificationPolicy.BUILTIN, null))
                .build();
    }
}

package dev.nightjar.server.plumbing;

import dev.nightjar.wire.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** An address to post to, with the headers that every request has. Once set up, any thread may use it. */
public final class HttpEndpoint {
    private final URI url;
    private final HttpRequest.Builder request;
    private final HttpClient.Builder clientPlan =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).executor(Runnable::run);
    private @Nullable HttpClient client;

    /** Throws {@link IllegalArgumentException} if the URL is not valid. */
    public HttpEndpoint(String address) {
        url = Encodings.httpAddress(address);
        if (url.getRawUserInfo() != null) {
            throw new IllegalArgumentException("it has a user name; put credentials in headers instead");
        }
        request = HttpRequest.newBuilder(url);
    }

    /** Tells whether a request may have this header. If so, every request gets it. */
    public boolean addHeader(String name, String value) {
        try {
            request.header(name, value);
            return true;
        } catch (IllegalArgumentException e) {
            return false; // Its message has the value, which may be secret.
        }
    }

    public HttpEndpoint trusting(SSLContext authorities) {
        clientPlan.sslContext(authorities);
        return this;
    }

    /** Returns the URL without its path and query, which may be secret. */
    public String address() {
        return url.getScheme() + "://" + url.getRawAuthority();
    }

    /** Returns the whole answer within the time, or throws an exception whose message says why not. */
    public <T> HttpResponse<T> post(
            Map<String, String> headers, byte[] body, HttpResponse.BodyHandler<T> answer, Duration timeout)
            throws IOException, InterruptedException {
        HttpRequest.Builder post = request.copy().POST(HttpRequest.BodyPublishers.ofByteArray(body));
        headers.forEach(post::setHeader);
        CompletableFuture<HttpResponse<T>> call = client().sendAsync(post.build(), answer);
        try {
            return call.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            throw new IOException("it gave no answer within " + timeout.toSeconds() + " s", e);
        } catch (ExecutionException e) {
            throw new IOException(
                    e.getCause() instanceof ConnectException
                            ? "no connection could be made"
                            : "the request failed: " + Text.quote(String.valueOf(e.getCause())),
                    e);
        } finally {
            if (!call.isDone()) {
                call.cancel(true);
            }
        }
    }

    /** A client has a thread, so one that is never used is not made. */
    private synchronized HttpClient client() {
        if (client == null) {
            client = clientPlan.build();
        }
        return client;
    }
}

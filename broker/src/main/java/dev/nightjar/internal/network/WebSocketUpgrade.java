package dev.nightjar.internal.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.util.Text;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.websocketx.WebSocketDecoderConfig;
import io.netty.handler.codec.http.websocketx.WebSocketHandshakeException;
import io.netty.handler.codec.http.websocketx.WebSocketServerHandshaker13;
import java.util.List;
import java.util.Map;

/** Answers the HTTP request that opens a WebSocket. The URL may hold a token, so it is never logged. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write shows as the channel closing.
final class WebSocketUpgrade extends SimpleChannelInboundHandler<FullHttpRequest> {

    private static final List<String> SUBPROTOCOLS =
            List.of("mqtt", "mqttv3.1", "mqttv5", "mqtt-v3", "mqtt-v3.1.1", "mqtt-v5");
    private static final int HEAD_BYTES = 32 << 10;

    private final SocketLink link;
    private final Origins origins;
    private final int frameLimit;

    private WebSocketUpgrade(SocketLink link, Origins origins, int frameLimit) {
        this.link = link;
        this.origins = origins;
        this.frameLimit = frameLimit;
    }

    static void addTo(ChannelPipeline pipeline, SocketLink link, Origins origins, int frameLimit) {
        pipeline.addLast(
                new HttpServerCodec(HEAD_BYTES, HEAD_BYTES, HEAD_BYTES),
                new HttpObjectAggregator(0),
                new WebSocketUpgrade(link, origins, frameLimit));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        var url = new QueryStringDecoder(request.uri());
        String origin = request.headers().get(HttpHeaderNames.ORIGIN);
        try {
            if (request.decoderResult().isFailure()) {
                refuse(
                        context,
                        HttpResponseStatus.BAD_REQUEST,
                        "this port takes MQTT over WebSocket, and that was no valid HTTP request");
            } else if (!Origins.isFromLibrary(request.headers())
                    && !origins.admit(
                            origin, link.address(), !link.certificates().isEmpty())) {
                refuse(
                        context,
                        HttpResponseStatus.FORBIDDEN,
                        "the origin " + Text.quote(origin) + " is not among the allowed origins");
            } else if (SUBPROTOCOLS.stream()
                    .noneMatch(name ->
                            request.headers().containsValue(HttpHeaderNames.SEC_WEBSOCKET_PROTOCOL, name, false))) {
                refuse(
                        context,
                        HttpResponseStatus.BAD_REQUEST,
                        "this port takes MQTT over WebSocket, which needs the subprotocol \"mqtt\"");
            } else {
                upgrade(context, request, url.parameters());
            }
        } catch (WebSocketHandshakeException | IllegalArgumentException e) {
            refuse(context, HttpResponseStatus.BAD_REQUEST, "the WebSocket request or its URL is not valid");
        }
    }

    private void upgrade(ChannelHandlerContext context, FullHttpRequest request, Map<String, List<String>> query) {
        var frames = WebSocketDecoderConfig.newBuilder()
                .maxFramePayloadLength(frameLimit)
                .withUTF8Validator(false)
                .build();
        new WebSocketServerHandshaker13("/", String.join(",", SUBPROTOCOLS), frames)
                .handshake(context.channel(), request);
        WebSocketStream.replace(this, context.pipeline(), link);
        link.upgraded(query);
    }

    private void refuse(ChannelHandlerContext context, HttpResponseStatus status, String explanation) {
        var response = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1, status, Unpooled.copiedBuffer(explanation + "\n", UTF_8));
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, "text/plain; charset=utf-8")
                .set("x-content-type-options", "nosniff")
                .set(HttpHeaderNames.CONNECTION, "close")
                .setInt(HttpHeaderNames.CONTENT_LENGTH, response.content().readableBytes());
        context.writeAndFlush(response);
        link.fail(explanation);
    }
}

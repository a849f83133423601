package dev.nightjar.internal.connection;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PropertyRewriter;
import dev.nightjar.mqtt.codec.Via;

/** A client that is another Nightjar's bridge. Its messages carry the brokers that they have passed, so that none circles for ever. */
final class RemoteBridgeHandler extends ClientHandler {
    private final Via via;
    private final PropertyRewriter rewriter = new PropertyRewriter();

    RemoteBridgeHandler(
            SocketServices services,
            ClientSocket socket,
            Connect connect,
            Permissions permissions,
            ConnAckProperties connAck) {
        super(services, socket, connect, permissions, connAck);
        via = services.via();
    }

    @Override
    boolean publish(MessageView message, int packetId) {
        if (via.admit(message)) {
            return super.publish(message, packetId);
        }
        session().skip(message, packetId, ReasonCode.SUCCESS);
        return true;
    }

    @Override
    public Result send(
            MessageView message, DeliveryOptions options, int qos, int packetId, boolean duplicate, long position) {
        via.write(message, rewriter.begin());
        Result result = super.send(
                rewriter.finish(message, null, message.retain()), options, qos, packetId, duplicate, position);
        rewriter.release();
        return result;
    }
}

package dev.nightjar.internal.registry;

import dev.nightjar.util.Text;
import io.netty.handler.ipfilter.IpFilterRule;
import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;

/** Reads IP addresses and ranges without asking a name server. Bad text throws {@link IllegalArgumentException}. */
public final class AddressRanges {
    private AddressRanges() {}

    static InetAddress address(String text) {
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(text);
        if (address == null) {
            throw new IllegalArgumentException(Text.quote(text) + " is no IP address");
        }
        return address;
    }

    /** Reads an address, or a range such as {@code 192.0.2.0/24}. */
    public static IpFilterRule range(String text) {
        String[] parts = text.split("/", 2);
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(parts[0]);
        if (address == null || (parts.length > 1 && !parts[1].matches("\\d{1,3}"))) {
            throw new IllegalArgumentException(Text.quote(text) + " is no IP address or range");
        }
        return new IpSubnetFilterRule(
                address,
                parts.length > 1 ? Integer.parseInt(parts[1]) : 8 * address.getAddress().length,
                IpFilterRuleType.ACCEPT);
    }
}

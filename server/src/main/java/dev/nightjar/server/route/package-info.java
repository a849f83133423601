/** Routes: feeds whose messages go to webhooks as CloudEvents. */
@NullMarked
package dev.nightjar.server.route;

import org.jspecify.annotations.NullMarked;

/* The alternating bit protocol, over two lines that may lose any message.
 *
 * The sender repeats an item until it is acknowledged. The receiver tells a repeat from a new item
 * by its bit, and so delivers the numbers 0, 1, ... ITEMS - 1, 0, ... once each and in order.
 * The lines may also lose everything, so the model has a cycle without progress.
 */
#ifndef ITEMS
#define ITEMS 3
#endif

mtype = { data, ack };
chan forth = [2] of { mtype, bit, byte };
chan back = [2] of { mtype, bit };

active proctype Sender() {
  bit tag, heard;
  byte item;
  do
  :: forth!data(tag, item)
  :: back?ack(heard) ->
       if
       :: heard == tag -> tag = !tag; item = (item + 1) % ITEMS
       :: else
       fi
  od
}

active proctype Receiver() {
  bit awaited, tag;
  byte item, next;
  do
  :: forth?data(tag, item) ->
       if
       :: tag == awaited ->
progress_delivery:
            assert(item == next);
            next = (next + 1) % ITEMS;
            awaited = !awaited
       :: else
       fi;
       back!ack(tag)
  od
}

active proctype Noise() {
  do
  :: forth?_, _, _
  :: back?_, _
  od
}

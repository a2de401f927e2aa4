// A sender that repeats each of N messages over a lossy line, up to TRIES times.
dtmc

const int N = 3;
const int TRIES = 3;
const double loss = 0.1;

module sender
  sent : [0..N];
  tries : [0..TRIES];
  waiting : bool;

  [send]    !waiting & sent<N & tries<TRIES -> (waiting'=true) & (tries'=tries+1);
  [ack]     waiting & sent<N -> (waiting'=false) & (sent'=sent+1) & (tries'=0);
  [timeout] waiting -> (waiting'=false);
endmodule

module line
  fate : [0..2]; // 1 if the message got through, 2 if it was lost

  [send]    fate=0 -> 1-loss : (fate'=1) + loss : (fate'=2);
  [ack]     fate=1 -> (fate'=0);
  [timeout] fate=2 -> (fate'=0);
endmodule

label "done" = sent=N;
label "gave_up" = !waiting & tries=TRIES;

// What Xe-HPG adds to Gen12LP's encoding.
        mov (8|M0) r255.0<1>:f acc3.0<1;1,0>:f {F@1}
        mov (8|M0) r2.0<1>:d r200.0<1;1,0>:d {I@7}
        sync.nop null {L@2}
        sync.nop null {A@3}
        mov (8|M0) r2.0<1>:bf r4.0<1;1,0>:f
        mad (8|M0) r2.0<1>:f r4.0<1;0>:bf r5.0<1;0>:bf r6.0<1>:f
        mad (1|M0) r2.1<1>:f r4.2<0;0>:f r5.3<0;0>:f r6.4<0>:f
        add3 (16|M0) (sat)r2.0<1>:d -r4.0<1;0>:d (abs)r6.1<0;0>:w -7:w
        bfn.0x1E (16|M0) (lt)f0.0 r2.0<1>:ud 0x55:uw r6.1<0;0>:ud r8.0<1>:ud
        bfn.(s0&s1|~s0&s2) (8|M0) (eq)f1.0 r2.0<1>:ud r4.0<1;0>:ud r5.0<1;0>:ud r6.0<1>:ud
        dpas.8x8 (8|M0) r8:f r8:f r16:bf r24.0:bf {Atomic}
        dpas.8x1 (8|M0) r8:d null:d r16:u4 r24.0:s2 {@1,$3}
        dpasw.8x8 (8|M0) r8:d r8:d r16:b r24.0:ub {$4}
        send.ugm (16|M0) null r2 r8:2 a0.2 0x240E0504 {ExBSO,A@1,$1}
        send.ugm (8|M0) r2 r4 null:0 0x05000000 0x62100500 {$2}
        send.slm (16|M0) r2 r4 r6:4 0x0 0x04200512 {$3}
        send.tgm (1|M0) r2 r0 null:0 0x0 0x0210261F {$4}
        send.dc1 (16|M0) r1 r2 r4 a0.2 a0.0 {$5}
(W)     send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,A@1}

// What Xe2 changes of Xe-HPG's encoding. Debian 12's iga64 does not know it.
(f3.0.any) mov (16|M16) r2.63<1>:ub r4.63<0;1,0>:ub {M@1}
(~f2.0.all) add (32|M0) (eq)f2.0 r2.0<1>:w r4.0<1;1,0>:w r5.31<0;1,0>:w {@2,$31.src}
        mov (8|M8) r[a0.2,-1023]<1>:ub r[a0.1,1023]<1;1,0>:ub {A@3,$17.dst}
        add (16|M0) r2.0<1>:d r[a0.0]<1,0>:d r[a0.3,-1024]<1;1,0>:d {NoAccSBSet}
        add (16|M0) r2.0<1>:q r4.0<1;1,0>:q r6.7<0;1,0>:q {L@1}
        mov (1|M0) r2.7<1>:q 0x123456789ABCDEF:q
        mul (16|M0) acc0.0<1>:ud r2.0<1;1,0>:ud r3.0<2;1,0>:uw
        mach (16|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud
        macl (16|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud {Compacted}
        addc (16|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud
        mad (1|M0) r2.31<1>:hf r4.30<0;0>:hf r5.29<0;0>:hf r6.28<0>:hf
        mad (32|M0) r2.0<1>:f r4.0<1;0>:f r6.0<1;0>:f r8.0<1>:f {Compacted}
        math.inv (16|M0) r2.0<1>:f r4.0<1;1,0>:f {F@1}
        math.invm (8|M0) (eo)f3.0 r2.mme0:df r4.nomme:df r6.nomme:df
        madm (16|M0) r2.nomme:f r3.mme6:f -r4.mme1:f r5.mme5:f
        dpas.8x8 (16|M0) r8:f r8:f r16:tf32 r24.0:tf32 {Atomic,@1,$3.dst}
        dpas.8x8 (16|M0) r8:f r8:f r16:hf r24.0:hf {Compacted,$3}
        send.ugm (32|M0) r2 r4 null:0 0xFFFFC000 0x08200580 {I@1,$30}
        send.ugm (16|M0) null r2 r4:1 0x84000:a0.2 0x42000504 {F@1,$1}
        send.ugm (1|M0) r8 r2 null:0 0x0 0x02800283 {A@1,$2}
        send.tgm (16|M0) r8 r2 null:0 a0.2 0x2440F502 {ExBSO,$3}
(W)     send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,$0}

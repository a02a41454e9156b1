// What Gen8 and Gen9 encode in their own way.
top:
(W)     jmpi middle
(W&f0.1) jmpi r2.1:d
(f0.0)  goto.b (16|M0) middle end
        join (16|M0) end
middle:
(~f1.0) if (32|M0) end end
        else (16|M16) end end
        endif (16|M0) end
        while (16|M0) top
        break (16|M0) end top
        cont (16|M0) end top
        halt (16|M0) end top
        brd (16|M0) end
        brc (16|M0) end top
        brc (16|M0) r4.2:d
end:
        nop
(W)     wait n0.0<0;1,0>:ud
(W)     wait n0.1<0;1,0>:ud

        movi (8|M0) r4.0<1>:d r[a0.8]<1,0>:d
        smov (8|M0) r[a0.1]<1>:f r8.1<0;1,0>:f 0x2:uw
        mov (8|M0) r[a0.2,-64]<1>:d r[a0.1,-5]<8;8,1>:d
        add (8|M0) r2.0<1>:d r3.0<8;8,1>:d r[a0.3,-512]<8;8,1>:d
        mov (1|M0) r2.15<1>:hf 0x3E00:hf
        mov (4|M4) r2.4<1>:f 0x3DCCCCCD:vf
        mov (8|M24) r2.8<1>:w 0x89ABCDEF:v
        mov (8|M0) r2.0<1>:uw 0x76543210:uv
        mov (4|M0) (eq)f0.0 r2.0<1>:q 0x123456789ABCDEF:q
        mov (4|M0) r2.0<1>:df 0x3FF0000000000001:df
        mov (8|M0) r1.0<1>:ud acc0.0<8;8,1>:ud {Atomic,Breakpoint}
        mov (4|M0) r1.0<1>:d r2.0<4;4,1>:d {NoDDClr}
        mov (4|M0) r1.4<1>:d r2.0<4;4,1>:d {NoDDChk}
        or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:uw {Switch}
        add (8|M0) r1.0<1>:d r2.0<8;8,1>:d -4096:d {Compacted}
        add (8|M0) r1.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:b
        mul (4|M0) r2.0<1>:q r4.0<4;4,1>:d r5.0<4;4,1>:d

        mad (16|M0) (sat)r8.0<1>:f r2.0<2;1>:f r4.1<0;0>:f r6.0<1>:f {Compacted}
        mad (4|M4) (gt)f1.1 r1.4<1>:f -r2.4<2;1>:f (abs)r3.7<0;0>:f -(abs)r4.0<1>:f
(W)     mad (1|M0) r1.7<1>:f r2.1<0;0>:f r3.2<0;0>:f r4.3<0>:f
(W)     mad (1|M0) r1.5<1>:hf r2.1<0;0>:hf r3.3<0;0>:hf r4.15<0>:hf
(W)     mad (1|M0) r1.3<1>:df r2.1<0;0>:df r3.2<0;0>:df r4.3<0>:df
        mad (8|M0) r1.0<1>:f r2.0<2;1>:hf r3.0<2;1>:f r4.8<1>:hf
        lrp (8|M0) r1.0<1>:f r2.0<2;1>:f r3.0<2;1>:f r4.0<1>:f
        csel (8|M0) (lt)f0.0 r1.0<1>:f r2.0<2;1>:f r3.1<0;0>:f r4.0<1>:f
        bfe (8|M0) r1.0<1>:d r2.0<0;0>:d r3.1<0;0>:d r4.0<1>:d
        bfi2 (8|M0) r1.0<1>:ud r2.0<0;0>:ud r3.0<2;1>:ud r4.0<1>:ud

        math.fdiv (16|M0) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:f
        math.pow (8|M0) r2.0<1>:f r4.0<8;8,1>:f 2.0:f
        math.invm (8|M0) (eo)f1.0 r2.mme0:f r4.nomme:f -r6.mme7:f
        math.rsqtm (4|M4) (eo)f0.1 r2.mme1:df r4.nomme:df
        madm (4|M0) r2.nomme:df r3.mme6:df -r4.mme1:df r5.mme5:df

        send (16|M0) r2:w r4:uq 0xC a0.0 {NoSrcDepSet}
        send (8|M0) r2 r4 0xFFFF000C 0x02106EFC
        sends (16|M0) null:w r2 r4 0xFFFF008C 0x04025EFC
        sends (8|M0) r2 r4 null 0xC 0x02106E00
        sendsc (16|M0) null r2 r4 0x8C a0.0
(W)     send (8|M0) null r127 0x27 0x02000010 {EOT}

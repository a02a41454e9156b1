// Every opcode, operand form and option, most of which Intel's compiler seldom emits.
top:
(W)     jmpi middle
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
        call (16|M0) r4.2 end
        call (16|M0) r4.2 r5.1
        calla (16|M0) r4.2 middle
        calla (16|M0) r4.2 r5.1
        ret (16|M0) r4.2
        brd (16|M0) end
        brd (16|M0) r4.2
        brc (16|M0) end top
        brc (16|M0) r4.2
end:
        nop
        sync.nop null {Compacted,@1}
(W)     sync.nop null {$15.src}
        sync.allrd ($0,$3,$15) {@1}
        sync.allwr null
        sync.bar null
        sync.host null

        movi (8|M0) r4.0<1>:d r[a0.8]<1,0>:d null<0;1,0>:ud
        mov (8|M0) r[a0.2,-64]<1>:d r[a0.1,5]<8;8,1>:d
        mov (8|M0) r[a0.15]<1>:d r[a0.0,511]<4,1>:d
        add (8|M0) r2.0<1>:d r3.0<8;8,1>:d r[a0.3,-512]<8;8,1>:d
        mov (1|M0) r2.15<1>:hf 0x3E00:hf
        mov (1|M0) r2.7<1>:f 0x7FC00001:f
        mov (4|M4) r2.4<1>:f 0x3DCCCCCD:vf
        mov (8|M24) r2.8<1>:w 0x89ABCDEF:v
        mov (32|M0) r2.0<1>:ub r4.1<32;16,2>:ub
        mov (1|M0) f1.1<1>:uw ce0.0<0;1,0>:ud
        mov (1|M0) a0.3<1>:uw sr0.2<0;1,0>:ud
        mov (1|M0) r1.0<1>:ud tm0.1<0;1,0>:ud
        mov (1|M0) r1.0<1>:ud ip<0;1,0>:ud
        mov (1|M0) r1.0<1>:ud n0.1<0;1,0>:ud
        mov (1|M0) r1.0<1>:ud dbg0.0<0;1,0>:ud
        mov (1|M0) r1.0<1>:uw tdr0.1<0;1,0>:uw
        mov (8|M0) r1.0<1>:ud mme1.0<8;8,1>:ud {Atomic,Breakpoint}
        mov (8|M0) acc1.0<1>:f r127.0<1;1,0>:f

        and (8|M0) (ne)f1.1 r1.0<1>:d ~r2.0<8;8,1>:d -5:w
        or (8|M0) r1.0<1>:d r2.0<8;8,1>:d -2048:d {Compacted}
        xor (16|M0) r1.0<1>:uw r2.0<8;8,1>:uw 0xFFF:uw {Compacted}
        not (8|M0) r1.0<4>:b r2.0<4;1,0>:b
        shr (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 0xFFF:ud {Compacted}
        shl (8|M0) r1.0<1>:d r2.0<8;8,1>:d 3:w
        asr (8|M0) r1.0<1>:d r2.0<8;8,1>:d 3:w
        ror (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 3:uw
        rol (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 3:uw
        bfrev (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud
        bfi1 (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<0;1,0>:ud
        lzd (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud
        fbh (8|M0) r1.0<1>:ud r2.0<8;8,1>:d
        fbl (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud
        cbit (8|M0) r1.0<1>:ud r2.0<8;8,1>:ub
(~f0.1.any16h) add (8|M0) (ov)f0.1 (sat)r1.0<1>:d -(abs)r2.0<8;8,1>:d -5:d
(f0.1.anyv) cmp (8|M0) (un)f0.1 null<1>:f -(abs)r2.0<8;8,1>:f -0.0:f
(f1.0.all32h) cmpn (8|M0) (ge)f1.0 null<1>:f r2.0<8;8,1>:f (abs)r3.0<0;1,0>:f
        sel (16|M0) (lt)f0.0 r1.0<1>:f r4.0<8;8,1>:f 1.5:f {Compacted,@7,$9.dst}
        addc (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud {AccWrEn}
        subb (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud {AccWrEn}
        avg (8|M0) r1.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d
        mul (8|M0) acc0.0<1>:d r2.0<8;8,1>:d r3.0<16;8,2>:uw
        mach (8|M0) r1.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d
        mac (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
        frc (8|M0) r1.0<1>:f r2.0<8;8,1>:f
        rndu (8|M0) r1.0<1>:f r2.0<8;8,1>:f
        rndd (8|M0) r1.0<1>:f r2.0<8;8,1>:f
        rnde (8|M0) r1.0<1>:f r2.0<8;8,1>:f
        rndz (8|M0) r1.0<1>:f r2.0<8;8,1>:f

        mad (4|M0) r1.0<2>:d 5:w r2.0<4;0>:d -3:w
        mad (8|M0) r1.4<1>:hf 0x3C00:hf r2.0<1;0>:hf r3.4<1>:hf
        mad (4|M0) r1.0<2>:f -r2.0<4;1>:f (abs)r2.0<8;2>:f -r3.0<2>:f
        mad (16|M0) (sat)r8.0<1>:f r2.0<8;1>:f acc0.0<8;1>:f r4.5<0>:f {Compacted}
        csel (8|M0) (gt)f0.0 r1.0<1>:d r2.0<8;1>:d r3.1<0;0>:d r4.0<1>:d
        bfe (8|M0) r1.0<1>:ud r2.0<0;0>:ud r3.1<0;0>:ud r4.0<1>:ud
        bfi2 (8|M0) r1.0<1>:ud r2.0<0;0>:ud r3.0<8;1>:ud r4.0<1>:ud
        dp4a (8|M0) r1.0<1>:d r2.0<8;1>:d r3.0<8;1>:ud r4.0<1>:d

        math.inv (8|M0) r1.0<1>:f r4.0<8;8,1>:f {$0}
        math.log (8|M0) r1.0<1>:f r4.0<8;8,1>:f {$1}
        math.exp (8|M0) r1.0<1>:hf r4.0<8;8,1>:hf {$2}
        math.sqt (8|M0) r1.0<1>:f r4.0<0;1,0>:f {$3}
        math.rsqt (8|M0) r1.0<1>:f r4.0<8;8,1>:f {$4}
        math.sin (8|M0) r1.0<1>:f r4.0<8;8,1>:f {$5}
        math.cos (8|M0) r1.0<1>:f r4.0<8;8,1>:f {$6}
        math.idiv (8|M0) r1.0<1>:d r4.0<8;8,1>:d r5.0<8;8,1>:d {$7}
        math.iqot (8|M0) r1.0<1>:ud r4.0<8;8,1>:ud r5.0<8;8,1>:ud {@3,$8}
        math.irem (8|M0) r1.0<1>:d r4.0<8;8,1>:d 3:d {$9}

        send.dc1 (16|M0) r1 r2 r3 a0.2 a0.0 {Serialize,$1}
        send.dc1 (16|M0) null r2 r4 0xFFFFF880 0x04025EFC {$1}
        send.dcro (16|M0) r1 r2 null 0x0 a0.0 {$1}
        sendc.smpl (8|M0) r4 r2 null 0x0 0x4223A001 {$1}
(W)     send.ts (8|M0) null r127 null 0x0 0x02000010 {EOT,@1}

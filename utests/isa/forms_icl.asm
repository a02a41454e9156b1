// What Gen11 changes of Gen9's encoding.
        movi (8|M0) r4.0<1>:d r[a0.8]<1,0>:d null<0;1,0>:ud
        mov (1|M0) r2.15<1>:hf 0x3E00:hf
        mov (4|M4) r2.4<1>:f 0x3DCCCCCD:vf
        mov (8|M24) r2.8<1>:w 0x89ABCDEF:v
        add (16|M0) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:f {Compacted}
        rol (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 3:uw
        ror (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 3:uw
        mad (4|M0) r1.0<2>:d 5:w r2.0<4;0>:d -3:w
        mad (8|M0) r1.4<1>:hf 0x3C00:hf r2.0<2;1>:hf r3.4<1>:hf
        mad (4|M0) r1.0<2>:f -r2.0<4;1>:f (abs)r2.0<8;2>:f -r3.0<2>:f
        mad (8|M0) (sat)acc0.0<1>:f r2.0<8;1>:f acc0.0<8;1>:f r4.5<0>:f
        csel (8|M0) (gt)f0.0 r1.0<1>:d r2.0<8;1>:d r3.1<0;0>:d r4.0<1>:d
        send (8|M0) r4 r2 0xC 0x02106E00 {NoPreempt}
        send (1|M0) r4 r3 0xA 0x0219E0FE

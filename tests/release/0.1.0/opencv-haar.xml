<?xml version="1.0"?>
<opencv_storage><cascade><stageType>BOOST</stageType>
<featureType>HAAR</featureType><width>20</width><height>20</height>
<featureParams><maxCatCount>0</maxCatCount></featureParams>
<stages>
<_><stageThreshold>-0.2</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 0.0064</internalNodes><leafValues>0.312 -0.869</leafValues></_>
<_><internalNodes>0 -1 1 0.0095</internalNodes><leafValues>0.681 -0.955</leafValues></_>
<_><internalNodes>0 -1 2 -0.0233</internalNodes><leafValues>0.324 -0.811</leafValues></_>
<_><internalNodes>0 -1 3 -0.0032</internalNodes><leafValues>0.51 -0.596</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.2</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 4 -0.0067</internalNodes><leafValues>0.753 -0.731</leafValues></_>
<_><internalNodes>0 -1 5 -0.0092</internalNodes><leafValues>0.78 -0.755</leafValues></_>
<_><internalNodes>0 -1 6 -0.0016</internalNodes><leafValues>0.805 -0.668</leafValues></_>
<_><internalNodes>0 -1 7 -0.0013</internalNodes><leafValues>0.954 -0.55</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.2</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 8 0.0135</internalNodes><leafValues>0.537 -0.574</leafValues></_>
<_><internalNodes>0 -1 9 0.0196</internalNodes><leafValues>0.359 -0.883</leafValues></_>
<_><internalNodes>0 -1 10 -0.0000</internalNodes><leafValues>0.341 -0.535</leafValues></_>
<_><internalNodes>0 -1 11 0.0070</internalNodes><leafValues>0.461 -0.336</leafValues></_>
</weakClassifiers></_>
</stages><features>
<_><rects><_>14 5 3 4 -1</_><_>14 5 3 2 2</_></rects><tilted>0</tilted></_>
<_><rects><_>13 7 3 6 -1</_><_>13 7 3 3 2</_></rects><tilted>1</tilted></_>
<_><rects><_>10 6 4 4 -1</_><_>10 6 4 2 2</_></rects><tilted>0</tilted></_>
<_><rects><_>14 1 2 8 -1</_><_>14 1 2 4 2</_></rects><tilted>1</tilted></_>
<_><rects><_>11 0 2 4 -1</_><_>11 0 2 2 2</_></rects><tilted>0</tilted></_>
<_><rects><_>14 3 3 8 -1</_><_>14 3 3 4 2</_></rects><tilted>1</tilted></_>
<_><rects><_>14 5 4 6 -1</_><_>14 5 4 3 2</_></rects><tilted>0</tilted></_>
<_><rects><_>11 2 3 6 -1</_><_>11 2 3 3 2</_></rects><tilted>1</tilted></_>
<_><rects><_>13 4 2 4 -1</_><_>13 4 2 2 2</_></rects><tilted>0</tilted></_>
<_><rects><_>10 7 2 4 -1</_><_>10 7 2 2 2</_></rects><tilted>1</tilted></_>
<_><rects><_>11 6 2 4 -1</_><_>11 6 2 2 2</_></rects><tilted>0</tilted></_>
<_><rects><_>12 1 4 6 -1</_><_>12 1 4 3 2</_></rects><tilted>1</tilted></_>
</features></cascade></opencv_storage>
